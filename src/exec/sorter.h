#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/run_merger.h"
#include "exec/spill.h"

namespace hopgraph {

// A stable sort in the query language's order, of any number of rows. What does not fit in memory
// is sorted in runs, which are merged from disk. Not thread-safe.
class Sorter {
 public:
  Sorter(const StageSetup& setup, TopSort sort, std::vector<Var> outputs);

  Status Add(const Batch& batch);
  // The rows in memory.
  const RowStore& store() const { return store_; }
  // Whether Trim could drop half of those.
  bool worth_trimming() const { return sort_.limit && store_.size() / 2 > *sort_.limit; }
  // Sorts them, and drops those past the limit.
  Status Trim();

  // Called once, between the last Add and the first read.
  Status Seal();
  // The next rows, with at least the outputs; none at the end.
  StatusOr<Batch> Next();
  // In place of Next: hands over the further rows whose one key, an integer, is below `end`.
  Status TakeBelow(uint64_t end, absl::FunctionRef<Status(const Batch&)> consume);

 private:
  Status MeasureNames(const Batch& batch);
  // The memory that sorting the stored rows takes beside them.
  size_t RoomToSort() const;
  Status WriteRun();
  Status MergeRuns();
  // The stored variables and those of the keys' names.
  std::vector<Var> RunVariables() const;

  const EvaluationContext& evaluation_;
  const SpillContext context_;
  const TopSort sort_;
  const std::vector<Var> outputs_;
  const std::vector<Var> variables_;
  const Var first_name_;
  RowStore store_;
  Reservation room_;  // Taken as rows come, so that other work cannot count on it too.
  size_t batches_ = 0;
  size_t name_bytes_ = 64;
  std::shared_ptr<SpillFile> file_;
  std::vector<std::unique_ptr<SpilledRows>> runs_;
  // Reading: from the merger if there are runs, and otherwise from the store.
  std::optional<RunMerger> merger_;
  Selection order_;
  size_t position_ = 0;
  Batch current_;  // Of TakeBelow, which has handed over taken_ of its rows.
  size_t taken_ = 0;
};

}  // namespace hopgraph
