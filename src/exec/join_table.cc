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
             RowStore::Columns::kAsSeen) {}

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
  return LookupOn(keys_).status();
}

StatusOr<const JoinTable::Lookup*> JoinTable::LookupOn(const std::vector<Var>& keys) const {
  const std::lock_guard lock(mutex_);
  if (const auto built = lookups_.find(keys); built != lookups_.end()) return &built->second;
  const Batch& rows = store_.rows();
  MemoryBudget& budget = setup_.site.runtime.budget();
  Lookup lookup{KeyTable(keys.size(), budget), {}, Reservation(budget)};
  HG_RETURN_IF_ERROR(lookup.memory.Resize(Buckets::BytesFor(rows.rows, rows.rows)));
  Buffer<uint32_t> numbers;
  HG_RETURN_IF_ERROR(lookup.keys.InsertOnly(ColumnsOf(rows, keys), rows.rows, numbers));
  lookup.rows = Buckets(numbers, lookup.keys.size());
  return &lookups_.emplace(keys, std::move(lookup)).first->second;
}

Status JoinTable::Probe(const Batch& batch) const {
  const auto always_bound = [&](Var key) {
    return batch.column(key) != nullptr && !HasUnbound(*batch.column(key));
  };
  if (std::ranges::all_of(keys_, always_bound)) return ProbeOn(keys_, batch);
  std::map<std::vector<Var>, Selection> rows_by_keys;
  std::vector<Var> bound;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    bound = keys_;
    std::erase_if(bound, [&](Var key) { return !batch.at(key, row).bound(); });
    rows_by_keys[bound].push_back(row);
  }
  for (const auto& [keys, rows] : rows_by_keys) {
    HG_RETURN_IF_ERROR(ProbeOn(keys, GatherRows(batch, rows, VariablesOf(batch))));
  }
  return OkStatus();
}

Status JoinTable::ProbeOn(const std::vector<Var>& keys, const Batch& batch) const {
  HG_ASSIGN_OR_RETURN(const Lookup* lookup, LookupOn(keys));
  Buffer<uint32_t> numbers;
  lookup->keys.Find(ColumnsOf(batch, keys), batch.rows, numbers);

  Fanout output(setup_);
  Selection left;
  Selection right;
  size_t work = 0;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (numbers[row] == KeyTable::kAbsent) continue;
    for (const uint32_t match : lookup->rows[numbers[row]]) {
      if ((loose_.empty() && !join_.must_share) || Joins(batch, row, match)) {
        left.push_back(row);
        right.push_back(match);
      }
      if (++work % kBatchRows == 0) HG_RETURN_IF_ERROR(Flush(batch, left, right, output));
    }
  }
  HG_RETURN_IF_ERROR(Flush(batch, left, right, output));
  return output.Wait();
}

bool JoinTable::Joins(const Batch& batch, size_t row, size_t match) const {
  const auto both_bind = [&](Var variable) {
    return batch.at(variable, row).bound() && store_.rows().at(variable, match).bound();
  };
  const auto differ = [&](Var variable) {
    return both_bind(variable) && batch.at(variable, row) != store_.rows().at(variable, match);
  };
  return std::ranges::none_of(loose_, differ) &&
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
