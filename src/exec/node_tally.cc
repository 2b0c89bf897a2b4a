#include "exec/node_tally.h"

#include <algorithm>

#include "base/unique.h"
#include "exec/batch_ops.h"

namespace hopgraph {
namespace {

// Clearing and scanning this many entries costs about as much as hashing one row.
constexpr uint64_t kIdsPerRow = 16;
// One thread's tally may take this part of the budget.
constexpr size_t kBudgetShare = 16;

}  // namespace

Status NodeTally::Add(const Batch& batch, Decline decline) {
  const Column* nodes = batch.column(variable_);
  if (nodes == nullptr || !nodes->Is(Kind::kNode)) return decline(batch);
  const IdRange ids = ids_.With(nodes->payloads());
  const IdRange numbers{ids.lowest / kPageIds, ids.highest / kPageIds};
  if (numbers.span() > budget_.limit() / kBudgetShare / sizeof(Page) ||
      !memory_.Resize((numbers.span() + 1) * sizeof(Page)).ok()) {
    return decline(batch);
  }
  ids_ = ids;
  rows_ += batch.rows;
  if (!pages_by_number_.Covers(numbers)) {
    if (rows_ * kIdsPerRow < ids.span()) {
      waiting_.push_back(batch);
      return OkStatus();
    }
    pages_by_number_.Grow(pages_by_number_.RoomFor(numbers), nullptr);
    for (const Batch& waiting : TakeWaiting()) HG_RETURN_IF_ERROR(Count(waiting, decline));
  }
  return Count(batch, decline);
}

Status NodeTally::Count(const Batch& batch, Decline decline) {
  const std::span<const NodeId> nodes = batch.column(variable_)->payloads();
  const std::span<const uint64_t> weights = WeightsOf(batch);
  Page** const pages = pages_by_number_.entries().data();
  const uint64_t base = pages_by_number_.base();
  Selection heavy;
  for (uint32_t row = 0; row < nodes.size(); ++row) {
    Page*& page = pages[nodes[row] / kPageIds - base];
    if (page == nullptr) [[unlikely]] {
      page = pages_.emplace_back(std::make_unique<Page>()).get();
    }
    uint32_t& total = (*page)[nodes[row] % kPageIds];
    const uint64_t sum = uint64_t{total} + (weights.empty() ? 1 : weights[row]);
    if (sum > UINT32_MAX) [[unlikely]] {
      heavy.push_back(row);
    } else {
      total = static_cast<uint32_t>(sum);
    }
  }
  return heavy.empty() ? OkStatus() : decline(GatherRows(batch, heavy, {&variable_, 1}));
}

const NodeTally::Page* NodeTally::FindPage(uint64_t number) const {
  if (!pages_by_number_.Covers({number, number})) return nullptr;
  return pages_by_number_.entries()[number - pages_by_number_.base()];
}

Status NodeTally::Emit(std::span<const std::unique_ptr<NodeTally>> tallies,
                       const StageSetup& setup) {
  std::vector<uint64_t> numbers;
  for (const auto& tally : tallies) {
    const IdArray<Page*>& pages = tally->pages_by_number_;
    for (size_t i = 0; i < pages.entries().size(); ++i) {
      if (pages.entries()[i] != nullptr) numbers.push_back(pages.base() + i);
    }
  }
  SortUnique(numbers);
  const auto emit = [&](size_t task) {
    HG_RETURN_IF_ERROR(setup.site.runtime.request().Check());
    Buffer<uint64_t> weights(kPageIds, 0);
    uint64_t* const totals = weights.data();
    for (const auto& tally : tallies) {
      const Page* page = tally->FindPage(numbers[task]);
      if (page == nullptr) continue;
      for (size_t i = 0; i < kPageIds; ++i) totals[i] += (*page)[i];
    }
    Buffer<NodeId> nodes(kPageIds);
    NodeId* const found = nodes.data();
    const NodeId first = numbers[task] * kPageIds;
    size_t count = 0;
    for (size_t i = 0; i < kPageIds; ++i) {
      const uint64_t total = totals[i];
      found[count] = first + i;
      totals[count] = total;
      count += total != 0 ? 1 : 0;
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
  if (setup.site.parallel && numbers.size() > 1) return ParallelFor(numbers.size(), emit);
  for (size_t task = 0; task < numbers.size(); ++task) HG_RETURN_IF_ERROR(emit(task));
  return OkStatus();
}

}  // namespace hopgraph
