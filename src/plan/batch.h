#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "plan/expression.h"
#include "term/column.h"

namespace hopgraph {

using ColumnPtr = std::shared_ptr<const Column>;

inline ColumnPtr Share(Column column) { return std::make_shared<const Column>(std::move(column)); }

// The rows that operators aim to pass on at a time.
inline constexpr size_t kBatchRows = 2048;

// Rows on their way through a plan. Columns are immutable, so a copy is cheap.
struct Batch {
  size_t rows = 0;
  // By variable. Null, or past the end, where the variable is unbound in every row.
  std::vector<ColumnPtr> columns;
  // How many equal rows each row stands for, at least 1; null if 1 throughout. A list whose entries
  // nothing reads becomes a weight instead of being flattened.
  std::shared_ptr<const Buffer<uint64_t>> weights;

  const Column* column(Var variable) const {
    return variable < columns.size() ? columns[variable].get() : nullptr;
  }
  Term at(Var variable, size_t row) const {
    const Column* values = column(variable);
    return values != nullptr ? (*values)[row] : Term{};
  }
  uint64_t weight(size_t row) const { return weights ? (*weights)[row] : 1; }
  void Set(Var variable, ColumnPtr values) {
    if (variable >= columns.size()) columns.resize(variable + 1);
    columns[variable] = std::move(values);
  }
};

}  // namespace hopgraph
