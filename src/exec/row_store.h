#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "plan/batch.h"

namespace hopgraph {

// Rows that a stage holds back, charged to the budget. Their text is copied, so that they pin no
// blocks. Not thread-safe.
class RowStore {
 public:
  // Whether a variable has a column before any batch has brought one.
  enum class Columns : uint8_t { kAll, kAsSeen };

  RowStore(std::vector<Var> variables, MemoryBudget& budget, Columns columns = Columns::kAll);

  Status Append(const Batch& batch);
  // All the rows, as one batch that the next Append changes.
  const Batch& rows() const { return rows_; }
  size_t size() const { return rows_.rows; }
  size_t bytes() const { return memory_.bytes(); }
  std::span<const Var> variables() const { return variables_; }

 private:
  std::vector<Var> variables_;
  std::vector<std::shared_ptr<Column>> columns_;
  std::shared_ptr<Buffer<uint64_t>> weights_;
  Batch rows_;
  Reservation memory_;
};

// Rows are numbered in 32 bits, with room for a few markers.
Status CheckRowCount(size_t rows);

}  // namespace hopgraph
