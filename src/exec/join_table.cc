#include "exec/join_table.h"

#include <algorithm>

#include "exec/spill.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

bool HasUnbound(const Column& column) { return (column.kinds() & KindBit(Kind::kUnbound)) != 0; }

}  // namespace

std::vector<Var> JoinedVariables(const HashJoin& join, const Step& step) {
  return (VarSet(step.outputs) | VarSet(join.shared)).List();
}

JoinTable::JoinTable(const HashJoin& join, const StageSetup& setup)
    : join_(join),
      setup_(setup),
      store_(JoinedVariables(join, setup.step), setup.site.runtime.budget(),
             RowStore::Columns::kAsSeen),
      memory_(setup.site.runtime.budget()) {}

bool JoinTable::crowded() const {
  return Crowded(setup_.site.runtime.budget(), store_.bytes() + store_.size() * kIndexBytesPerRow);
}

Status JoinTable::Index() {
  const Batch& rows = store_.rows();
  for (const Var variable : join_.shared) {
    const Column* column = rows.column(variable);
    (column == nullptr || HasUnbound(*column) ? loose_ : keys_).push_back(variable);
  }
  for (const Var variable : setup_.step.outputs) {
    const Column* column = rows.column(variable);
    if (column != nullptr && column->kinds() > KindBit(Kind::kUnbound)) added_.push_back(variable);
  }
  index_.emplace(keys_.size(), setup_.site.runtime.budget());
  HG_RETURN_IF_ERROR(memory_.Resize(Buckets::BytesFor(rows.rows, 2 * rows.rows)));
  Buffer<uint32_t> numbers;
  HG_RETURN_IF_ERROR(index_->InsertOnly(ColumnsOf(rows, keys_), rows.rows, numbers));
  buckets_ = Buckets(numbers, index_->size());
  all_ = RowRange(0, rows.rows);
  return OkStatus();
}

Status JoinTable::Probe(const Batch& batch) const {
  const std::vector<ColumnPtr> keys = ColumnsOf(batch, keys_);
  const bool some_unbound =
      std::ranges::any_of(keys, [](const ColumnPtr& key) { return HasUnbound(*key); });
  Buffer<uint32_t> numbers;
  index_->Find(keys, batch.rows, numbers);

  Fanout output(setup_);
  Selection left;
  Selection right;
  size_t work = 0;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const bool unkeyed = some_unbound && std::ranges::any_of(keys, [&](const ColumnPtr& key) {
                           return !(*key)[row].bound();
                         });
    if (!unkeyed && numbers[row] == KeyTable::kAbsent) continue;
    const std::span<const Var> compared = unkeyed ? join_.shared : loose_;
    for (const uint32_t match : unkeyed ? std::span(all_) : buckets_[numbers[row]]) {
      if ((compared.empty() && !join_.must_share) || Joins(batch, row, match, compared)) {
        left.push_back(row);
        right.push_back(match);
      }
      if (++work % kBatchRows == 0) HG_RETURN_IF_ERROR(Flush(batch, left, right, output));
    }
  }
  HG_RETURN_IF_ERROR(Flush(batch, left, right, output));
  return output.Wait();
}

bool JoinTable::Joins(const Batch& batch, size_t row, size_t match,
                      std::span<const Var> compared) const {
  const auto both_bind = [&](Var variable) {
    return batch.at(variable, row).bound() && store_.rows().at(variable, match).bound();
  };
  const auto differ = [&](Var variable) {
    return both_bind(variable) && batch.at(variable, row) != store_.rows().at(variable, match);
  };
  return std::ranges::none_of(compared, differ) &&
         (!join_.must_share || std::ranges::any_of(*join_.must_share, both_bind));
}

Status JoinTable::Flush(const Batch& batch, Selection& left, Selection& right,
                        Fanout& output) const {
  Batch joined = GatherRows(batch, left, setup_.step.outputs);
  const Batch matches = GatherRows(store_.rows(), right, added_);
  for (const Var variable : added_) {
    const Column* own = joined.column(variable);
    if (own == nullptr) {
      joined.Set(variable, matches.columns[variable]);
    } else if (HasUnbound(*own)) {
      Column merged = *matches.column(variable);
      merged.RetainOwnersOf(*own);
      for (size_t row = 0; row < joined.rows; ++row) {
        if ((*own)[row].bound()) merged.Set(row, (*own)[row]);
      }
      joined.Set(variable, Share(std::move(merged)));
    }
  }
  if (matches.weights) HG_RETURN_IF_ERROR(MultiplyWeights(joined, *matches.weights));
  left.clear();
  right.clear();
  return output.Push(joined);
}

}  // namespace hopgraph
