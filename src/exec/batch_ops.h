// The ways in which stages derive one batch from another.
#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "exec/stage.h"

namespace hopgraph {

// For a column that outlives the pointer and its copies.
inline ColumnPtr Borrow(const Column& column) { return {ColumnPtr(), &column}; }

// Only the columns of `variables`, shared.
Batch Keep(const Batch& batch, std::span<const Var> variables);

// The given rows, with their weights, of the columns of `variables`.
Batch GatherRows(const Batch& batch, std::span<const uint32_t> rows,
                 std::span<const Var> variables);

// Hands over the rows in order, at most `rows` at a time.
Status ForEachSlice(const Batch& batch, size_t rows,
                    absl::FunctionRef<Status(const Batch&)> consume);

// The variables that have a column.
std::vector<Var> VariablesOf(const Batch& batch);

// The column of a variable or constant; unbound throughout for a variable that has none.
ColumnPtr ColumnOf(const Batch& batch, const Operand& operand);
std::vector<ColumnPtr> ColumnsOf(const Batch& batch, std::span<const Var> variables);

// Empty if all are 1.
inline std::span<const uint64_t> WeightsOf(const Batch& batch) {
  return batch.weights ? std::span<const uint64_t>(*batch.weights) : std::span<const uint64_t>();
}

// Multiplies each row's weight by its factor. Fails if a product passes 2^63.
Status MultiplyWeights(Batch& batch, Buffer<uint64_t> factors);

// Hands over the same rows without weights, in batches of bounded size.
Status Flatten(const Batch& batch, const RequestContext& request,
               absl::FunctionRef<Status(const Batch&)> consume);

// The numbers in [begin, end).
Selection RowRange(size_t begin, size_t end);

// A column that numbers `count` rows from `first`.
ColumnPtr RowNumbers(uint64_t first, size_t count);

// Calls `emit` for consecutive runs of at most kBatchRows out of `rows`; in order, unless the site
// allows threads.
Status ForEachRun(const Site& site, size_t rows,
                  absl::FunctionRef<Status(size_t begin, size_t end)> emit);

// The output of one Push of a stage that multiplies rows. Once there are several large batches they
// go to idle cores, which is how a query that starts from one node comes to use them all. A few
// wait in a queue, so that a helper finds the next while the stage's own thread is busy with one.
class Fanout {
 public:
  Fanout(const Site& site, Sink& next) : site_(site), next_(next) {}
  explicit Fanout(const StageSetup& setup) : Fanout(setup.site, setup.next) {}

  // Also checks for cancellation, and skips an empty batch.
  Status Push(const Batch& batch);
  // Must follow the last Push, unless one failed.
  Status Wait();

 private:
  // The oldest batch, unless at most `kept` are queued.
  std::optional<Batch> Take(size_t kept);
  Status Drain();

  const Site& site_;
  Sink& next_;
  std::mutex mutex_;
  std::vector<Batch> queue_;
  std::atomic<size_t> draining_ = 0;  // Helpers.
  TaskGroup helpers_;
};

}  // namespace hopgraph
