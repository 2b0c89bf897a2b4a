#include "exec/row_store.h"

#include <algorithm>

namespace hopgraph {

RowStore::RowStore(std::vector<Var> variables, MemoryBudget& budget, Columns columns)
    : variables_(std::move(variables)), columns_(variables_.size()), memory_(budget) {
  for (size_t i = 0; columns == Columns::kAll && i < variables_.size(); ++i) {
    rows_.Set(variables_[i], columns_[i] = std::make_shared<Column>());
  }
}

Status RowStore::Append(const Batch& batch) {
  HG_RETURN_IF_ERROR(CheckRowCount(size() + batch.rows));
  size_t bytes = 0;
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Column* column = batch.column(variables_[i]);
    if (!columns_[i]) {
      if (column == nullptr) continue;
      columns_[i] = std::make_shared<Column>(Column::Repeat({}, size()));
      rows_.Set(variables_[i], columns_[i]);
    }
    if (column != nullptr) {
      columns_[i]->AppendCopies(*column);
    } else {
      std::fill_n(columns_[i]->Extend(Kind::kUnbound, batch.rows), batch.rows, 0);
    }
    bytes += columns_[i]->bytes();
  }
  if (batch.weights && !weights_) {
    rows_.weights = weights_ = std::make_shared<Buffer<uint64_t>>(size(), 1);
  }
  if (weights_) {
    for (size_t row = 0; row < batch.rows; ++row) weights_->push_back(batch.weight(row));
    bytes += weights_->capacity() * sizeof(uint64_t);
  }
  rows_.rows += batch.rows;
  return memory_.Resize(bytes);
}

Status CheckRowCount(size_t rows) {
  constexpr size_t kMaxRows = 4'000'000'000;
  if (rows <= kMaxRows) return OkStatus();
  return ResourceExhausted("one step of the query must hold more than {} rows", kMaxRows);
}

}  // namespace hopgraph
