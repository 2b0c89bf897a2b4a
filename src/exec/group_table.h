#pragma once

#include <memory>
#include <vector>

#include "exec/distinct_rows.h"
#include "exec/key_table.h"
#include "exec/spilled_concat.h"
#include "expr/accumulator.h"

namespace hopgraph {

// The groups of some rows, with their aggregates. Not thread-safe.
class GroupTable {
 public:
  GroupTable(const Group& group, const StageSetup& setup);

  const KeyTable& keys() const { return keys_; }
  const Accumulator& accumulator(size_t index) const { return *aggregates_[index].accumulator; }
  // Up to Freeze.
  size_t bytes() const;

  Status Add(const Batch& batch);
  // The `last` merge is faster, but only Emit and the const methods may follow it.
  Status Merge(const GroupTable& other, bool last);

  // Stops the table's growth: it takes no more groups, and what would grow within a group spills.
  Status Freeze();
  // In place of Add, once frozen. `groups` has a number out of keys() for each row.
  Status AddTo(std::span<const uint32_t> groups, const Batch& batch);

  // Pushes a row for each group to the next stage. Called once.
  Status Emit();

 private:
  struct AggregateState {
    std::unique_ptr<Accumulator> accumulator;
    // For DISTINCT: the arguments followed, if there are keys, by the group's number. They reach
    // the accumulator only after every merge, since only then is it known which are distinct.
    KeyTable tuples;
    // Once frozen, these take the places of the tuples and of GROUP_CONCAT's accumulator.
    std::unique_ptr<DistinctRows> spilled_tuples;
    std::unique_ptr<SpilledConcat> spilled_concat;
  };

  bool keyed() const { return !group_.keys.empty(); }
  size_t TupleWidth(const Aggregate& aggregate) const {
    return aggregate.arguments.size() + (keyed() ? 1 : 0);
  }
  void ResizeAccumulators();
  Status Accumulate(size_t index, std::span<const uint32_t> groups,
                    std::span<const ColumnPtr> arguments, std::span<const uint64_t> weights);
  // `tuples` has column i as variable i.
  Status AddTuples(size_t index, const Batch& tuples);
  Status AccumulateTuples(size_t index, const Batch& tuples);
  Status SpillConcat(size_t index);
  Status Complete();
  Status EmitRun(size_t begin, size_t end);
  Status ForEachRunOf(const KeyTable& table, absl::FunctionRef<Status(const Batch&)> visit) const;
  Status Charge();

  const Group& group_;
  const StageSetup& setup_;
  KeyTable keys_;
  std::vector<AggregateState> aggregates_;
  Buffer<uint32_t> groups_;
  Buffer<uint32_t> scratch_;
  Reservation memory_;
};

}  // namespace hopgraph
