// Grouping: each thread aggregates what it is pushed, and the partial results are merged at the
// end.
#include <algorithm>
#include <shared_mutex>

#include "exec/batch_ops.h"
#include "exec/group_table.h"
#include "exec/node_tally.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

// A table for each thread.
class PartialGroups {
 public:
  PartialGroups(const Group& group, const StageSetup& setup) : group_(group), setup_(setup) {}

  // Thread-safe, as are crowded and TakeOne.
  Status Add(const Batch& batch) {
    return tables_.With([this] { return std::make_unique<GroupTable>(group_, setup_); },
                        [&](GroupTable& table) {
                          const size_t before = table.bytes();
                          Status status = table.Add(batch);
                          bytes_ += table.bytes() - before;
                          return status;
                        });
  }

  bool crowded() const { return Crowded(setup_.site.runtime.budget(), bytes_); }

  // Null if every table is in use.
  std::unique_ptr<GroupTable> TakeOne() {
    std::unique_ptr<GroupTable> table = tables_.Take();
    if (table) bytes_ -= table->bytes();
    return table;
  }

  // Merges them all, in pairs. `last` is as for GroupTable::Merge.
  StatusOr<std::unique_ptr<GroupTable>> TakeAll(bool last) {
    std::vector<std::unique_ptr<GroupTable>> tables;
    while (std::unique_ptr<GroupTable> table = TakeOne()) tables.push_back(std::move(table));
    if (tables.empty()) return std::make_unique<GroupTable>(group_, setup_);
    while (tables.size() > 1) {
      HG_RETURN_IF_ERROR(ParallelFor(tables.size() / 2, [&](size_t i) {
        std::unique_ptr<GroupTable> other = std::move(tables[tables.size() - 1 - i]);
        if (other->bytes() > tables[i]->bytes()) std::swap(tables[i], other);
        return tables[i]->Merge(*other, last && tables.size() == 2);
      }));
      tables.resize((tables.size() + 1) / 2);
    }
    return std::move(tables[0]);
  }

 private:
  const Group& group_;
  const StageSetup& setup_;
  StatePool<GroupTable> tables_;
  std::atomic<size_t> bytes_ = 0;
};

// Once the groups fill their share of memory, those that are there go on aggregating. The rows of
// any other wait on disk, split by key, and each partition is then grouped in the same way.
class GroupStage final : public Stage {
 public:
  GroupStage(const Group& group, const StageSetup& setup, int level)
      : setup_(setup), group_(group), level_(level), partials_(group_, setup_) {}

  Status Push(const Batch& batch) override {
    std::shared_lock lock(mutex_);
    HG_RETURN_IF_ERROR(freezing_);
    if (resident_) return AddOrSpill(batch);
    HG_RETURN_IF_ERROR(partials_.Add(batch));
    lock.unlock();
    if (level_ == SpillPartitions::kMaxLevel || !partials_.crowded()) return OkStatus();
    const std::lock_guard exclusive(mutex_);
    if (!resident_ && freezing_.ok()) freezing_ = Freeze();
    return freezing_;
  }

  Status Finish() override {
    if (!resident_) {
      HG_ASSIGN_OR_RETURN(resident_, partials_.TakeAll(/*last=*/true));
    }
    if (waiting_) HG_RETURN_IF_ERROR(waiting_->Flush());
    HG_RETURN_IF_ERROR(std::exchange(resident_, nullptr)->Emit());
    if (!waiting_) return OkStatus();
    return SpillPartitions::ForEachIndex(setup_.site.parallel && level_ == 0, [&](size_t index) {
      SpilledRows& rows = (*waiting_)[index];
      if (rows.size() == 0) return OkStatus();
      GroupStage part(group_, setup_, level_ + 1);
      HG_RETURN_IF_ERROR(rows.ForEach([&](const Batch& batch) { return part.Push(batch); }));
      return part.Finish();
    });
  }

  bool streams() const override { return false; }

 private:
  Status Freeze() {
    VarSet inputs(group_.keys);
    for (const Aggregate& aggregate : group_.aggregates) inputs |= VarSet(aggregate.arguments);
    inputs_ = inputs.List();
    waiting_.emplace(SpillContext(setup_), inputs_, group_.keys, level_);
    HG_ASSIGN_OR_RETURN(resident_, partials_.TakeAll(/*last=*/false));
    return resident_->Freeze();
  }

  Status AddOrSpill(const Batch& batch) {
    Buffer<uint32_t> numbers;
    resident_->keys().Find(ColumnsOf(batch, group_.keys), batch.rows, numbers);
    Selection found;
    Selection absent;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      numbers[found.size()] = numbers[row];
      (numbers[row] == KeyTable::kAbsent ? absent : found).push_back(row);
    }
    numbers.resize(found.size());
    if (!absent.empty()) HG_RETURN_IF_ERROR(waiting_->Add(GatherRows(batch, absent, inputs_)));
    if (found.empty()) return OkStatus();
    const Batch rows = GatherRows(batch, found, inputs_);
    const std::lock_guard lock(resident_mutex_);
    return resident_->AddTo(numbers, rows);
  }

  const StageSetup setup_;
  const Group& group_;
  const int level_;
  std::shared_mutex mutex_;  // Exclusive during Freeze.
  PartialGroups partials_;
  Status freezing_;
  std::vector<Var> inputs_;
  std::mutex resident_mutex_;  // Taken after mutex_, to change the aggregates.
  std::unique_ptr<GroupTable> resident_;
  std::optional<SpillPartitions> waiting_;
};

// Groups by every output and turns COUNT(*) into the weight. Equal rows that come out apart only
// cost time, so it pushes on early what does not fit in memory.
class CompactStage final : public Stage {
 public:
  explicit CompactStage(const StageSetup& setup)
      : setup_(setup),
        group_{.keys = setup.step.outputs, .aggregates = {Aggregate{}}},
        partials_(group_, setup_) {}

  Status Push(const Batch& batch) override {
    // A few rows are not worth an array.
    if (group_.keys.size() != 1 || (rows_ += batch.rows) < kBatchRows) return AddToTable(batch);
    return tallies_.With(
        [this] {
          return std::make_unique<NodeTally>(group_.keys[0], setup_.site.runtime.budget());
        },
        [&](NodeTally& tally) {
          return tally.Add(batch, [this](const Batch& rows) { return AddToTable(rows); });
        });
  }

  Status Finish() override {
    std::vector<std::unique_ptr<NodeTally>> tallies;
    while (std::unique_ptr<NodeTally> tally = tallies_.Take()) {
      for (const Batch& batch : tally->TakeWaiting()) HG_RETURN_IF_ERROR(AddToTable(batch));
      tallies.push_back(std::move(tally));
    }
    HG_RETURN_IF_ERROR(NodeTally::Emit(tallies, setup_));
    HG_ASSIGN_OR_RETURN(const std::unique_ptr<GroupTable> groups, partials_.TakeAll(/*last=*/true));
    return Emit(*groups);
  }

  bool streams() const override { return false; }

 private:
  Status AddToTable(const Batch& batch) {
    HG_RETURN_IF_ERROR(partials_.Add(batch));
    const std::unique_ptr<GroupTable> groups = partials_.crowded() ? partials_.TakeOne() : nullptr;
    return groups ? Emit(*groups) : OkStatus();
  }

  Status Emit(const GroupTable& groups) const {
    const KeyTable& keys = groups.keys();
    HG_ASSIGN_OR_RETURN(const Column counts, groups.accumulator(0).Results(0, keys.size()));
    const Selection order = keys.InLookupOrder();
    return ForEachRun(setup_.site, order.size(), [&](size_t begin, size_t end) {
      const std::span<const uint32_t> numbers(order.data() + begin, end - begin);
      Batch batch{.rows = numbers.size()};
      for (size_t i = 0; i < group_.keys.size(); ++i) {
        batch.Set(group_.keys[i], Share(keys.keys(i).Gather(numbers)));
      }
      Buffer<uint64_t> weights(numbers.size());
      std::ranges::transform(numbers, weights.begin(),
                             [&](uint32_t number) { return counts[number].signed_value(); });
      HG_RETURN_IF_ERROR(MultiplyWeights(batch, std::move(weights)));
      return setup_.next.Push(batch);
    });
  }

  const StageSetup setup_;
  const Group group_;
  PartialGroups partials_;
  StatePool<NodeTally> tallies_;
  std::atomic<size_t> rows_ = 0;
};

}  // namespace

StageOr MakeStage(const Group& group, const StageSetup& setup) {
  return std::make_unique<GroupStage>(group, setup, 0);
}

StageOr MakeStage(const Compact& /*compact*/, const StageSetup& setup) {
  return std::make_unique<CompactStage>(setup);
}

}  // namespace hopgraph
