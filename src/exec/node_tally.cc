#include "exec/node_tally.h"

#include <algorithm>

#include "exec/batch_ops.h"

namespace hopgraph {
namespace {

// Clearing and scanning this many entries costs about as much as hashing one row.
constexpr uint64_t kIdsPerRow = 16;
constexpr uint64_t kIdsPerTask = 4 * kBatchRows;
// So low that no sum over the tallies of all threads can overflow.
constexpr uint64_t kHeaviestTally = uint64_t{1} << 50;

}  // namespace

bool NodeTally::Add(const Batch& batch) {
  const Column* nodes = batch.column(variable_);
  if (nodes == nullptr || !nodes->Is(Kind::kNode)) return false;
  const IdRange ids = ids_.With(nodes->payloads());
  uint64_t weight = total_weight_ + batch.rows;
  for (const uint64_t own : WeightsOf(batch)) weight += std::min(own, kHeaviestTally);
  const uint64_t span = ids.span();
  if (weight >= kHeaviestTally || ids.highest > UINT64_MAX / 2 || span > budget_.limit() / 256 ||
      !memory_.Resize(2 * span * sizeof(uint64_t)).ok()) {
    return false;
  }
  ids_ = ids;
  total_weight_ = weight;
  rows_ += batch.rows;
  if (weights_.Covers(ids)) {
    Count(batch);
    return true;
  }
  waiting_.push_back(batch);
  if (rows_ * kIdsPerRow < span) return true;
  weights_.Grow(weights_.RoomFor(ids), 0);
  for (const Batch& waiting : TakeWaiting()) Count(waiting);
  return true;
}

void NodeTally::Count(const Batch& batch) {
  const std::span<const NodeId> nodes = batch.column(variable_)->payloads();
  const std::span<const uint64_t> weights = WeightsOf(batch);
  uint64_t* const totals = weights_.entries().data();
  const NodeId base = weights_.base();
  for (size_t row = 0; row < nodes.size(); ++row)
    totals[nodes[row] - base] += weights.empty() ? 1 : weights[row];
}

Status NodeTally::Emit(std::span<const std::unique_ptr<NodeTally>> tallies,
                       const StageSetup& setup) {
  std::vector<NodeId> starts;  // Of the runs of ids that any array has a part of.
  for (const auto& tally : tallies) {
    if (tally->weights_.empty()) continue;
    for (NodeId id = tally->weights_.base() / kIdsPerTask * kIdsPerTask; id < tally->end();
         id += kIdsPerTask)
      starts.push_back(id);
  }
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  const auto emit = [&](size_t task) {
    HG_RETURN_IF_ERROR(setup.site.runtime.request().Check());
    const NodeId start = starts[task];
    Buffer<uint64_t> weights(kIdsPerTask, 0);
    for (const auto& tally : tallies) {
      const NodeId base = tally->weights_.base();
      const uint64_t* own = tally->weights_.entries().data();
      const NodeId stop = std::min(start + kIdsPerTask, tally->end());
      for (NodeId id = std::max(start, base); id < stop; ++id)
        weights[id - start] += own[id - base];
    }
    Buffer<NodeId> nodes(kIdsPerTask);
    size_t count = 0;
    for (size_t i = 0; i < kIdsPerTask; ++i) {
      const uint64_t weight = weights[i];
      nodes[count] = start + i;
      weights[count] = weight;
      count += weight != 0 ? 1 : 0;
    }
    if (count == 0) return OkStatus();
    nodes.resize(count);
    weights.resize(count);
    Batch batch{.rows = count};
    batch.Set(tallies[0]->variable_, Share(Column(Kind::kNode, std::move(nodes))));
    HG_RETURN_IF_ERROR(MultiplyWeights(batch, std::move(weights)));
    const auto push = [&](size_t begin, size_t end) {
      return setup.next.Push(GatherRows(batch, RowRange(begin, end), setup.step.outputs));
    };
    return ForEachRun(setup.site, count, push);
  };
  if (setup.site.parallel && starts.size() > 1) return ParallelFor(starts.size(), emit);
  for (size_t task = 0; task < starts.size(); ++task) HG_RETURN_IF_ERROR(emit(task));
  return OkStatus();
}

}  // namespace hopgraph
