// Joins with a table: a subquery's rows, VALUES, or the answer of another endpoint.
#include <algorithm>
#include <map>

#include "exec/batch_ops.h"
#include "exec/buckets.h"
#include "exec/chain.h"
#include "exec/key_table.h"
#include "exec/row_store.h"
#include "plan/var_set.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

bool HasUnbound(const Column& column) { return (column.kinds() & KindBit(Kind::kUnbound)) != 0; }

// The build side. It is hashed on the shared variables that all its rows bind; the others, and all
// of them for a probing row that leaves a key unbound, are compared pair by pair.
class JoinTable {
 public:
  JoinTable(const HashJoin& join, const StageSetup& setup)
      : join_(join),
        setup_(setup),
        store_((VarSet(setup.step.outputs) | VarSet(join.shared)).List(),
               setup.site.runtime.budget()),
        memory_(setup.site.runtime.budget()) {}

  Status Add(const Batch& batch) {
    const std::lock_guard lock(mutex_);
    return store_.Append(batch);
  }

  // Called once, after the last Add.
  Status Index() {
    const Batch& rows = store_.rows();
    for (const Var variable : join_.shared) {
      (HasUnbound(*rows.column(variable)) ? loose_ : keys_).push_back(variable);
    }
    for (const Var variable : setup_.step.outputs) {
      if (rows.column(variable)->kinds() > KindBit(Kind::kUnbound)) added_.push_back(variable);
    }
    index_.emplace(keys_.size(), setup_.site.runtime.budget());
    HG_RETURN_IF_ERROR(memory_.Resize(Buckets::BytesFor(rows.rows, 2 * rows.rows)));
    Buffer<uint32_t> numbers;
    HG_RETURN_IF_ERROR(index_->Insert(ColumnsOf(rows, keys_), rows.rows, numbers));
    buckets_ = Buckets(numbers, index_->size());
    all_ = RowRange(0, rows.rows);
    return OkStatus();
  }

  Status Probe(const Batch& batch) const {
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

 private:
  bool Joins(const Batch& batch, size_t row, size_t match, std::span<const Var> compared) const {
    const auto both_bind = [&](Var variable) {
      return batch.at(variable, row).bound() && store_.rows().at(variable, match).bound();
    };
    const auto differ = [&](Var variable) {
      return both_bind(variable) && batch.at(variable, row) != store_.rows().at(variable, match);
    };
    return std::ranges::none_of(compared, differ) &&
           (!join_.must_share || std::ranges::any_of(*join_.must_share, both_bind));
  }

  Status Flush(const Batch& batch, Selection& left, Selection& right, Fanout& output) const {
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

  const HashJoin& join_;
  const StageSetup& setup_;
  std::mutex mutex_;  // Guards store_ until Index.
  RowStore store_;
  std::vector<Var> keys_;
  std::vector<Var> loose_;
  std::vector<Var> added_;  // The outputs that some row of the table binds.
  std::optional<KeyTable> index_;
  Buckets buckets_;
  Selection all_;
  Reservation memory_;
};

class HashJoinStage final : public Stage {
 public:
  HashJoinStage(const HashJoin& join, const StageSetup& setup) : setup_(setup), join_(join) {}

  Status Push(const Batch& batch) override {
    const Service* service = std::get_if<Service>(&join_.table);
    if (service == nullptr) return Probe({}, batch);
    // Each endpoint has a table of its own.
    const ColumnPtr endpoints = ColumnOf(batch, service->endpoint);
    std::map<Term, Selection> rows_by_endpoint;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      rows_by_endpoint[(*endpoints)[row]].push_back(row);
    }
    for (const auto& [endpoint, rows] : rows_by_endpoint) {
      HG_RETURN_IF_ERROR(Probe(endpoint, GatherRows(batch, rows, VariablesOf(batch))));
    }
    return OkStatus();
  }

 private:
  // The table is built when the first row needs it, and never if none does.
  Status Probe(Term endpoint, const Batch& batch) {
    std::unique_lock lock(mutex_);
    auto entry = tables_.find(endpoint);
    if (entry == tables_.end()) {
      entry = tables_.try_emplace(endpoints_.Copy(endpoint), join_, setup_).first;
      status_.Update(Build(endpoint, entry->second));
    }
    HG_RETURN_IF_ERROR(status_);
    lock.unlock();
    return entry->second.Probe(batch);
  }

  Status Build(Term endpoint, JoinTable& table) const {
    HG_RETURN_IF_ERROR(
        std::visit(Overloaded{
                       [&](const Pipeline& pipeline) {
                         FunctionSink sink([&](const Batch& batch) { return table.Add(batch); });
                         return RunPipeline(pipeline, setup_.site, sink);
                       },
                       [&](const Values& values) {
                         Batch batch{.rows = values.rows};
                         for (size_t i = 0; i < values.variables.size(); ++i) {
                           batch.Set(values.variables[i], Share(values.columns[i]));
                         }
                         return table.Add(batch);
                       },
                       [&](const Service& service) {
                         const StatusOr<Batch> answer = Ask(service, endpoint);
                         if (answer.ok()) return table.Add(*answer);
                         HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
                         return service.silent ? table.Add(Batch{.rows = 1}) : answer.status();
                       },
                   },
                   join_.table));
    return table.Index();
  }

  StatusOr<Batch> Ask(const Service& service, Term endpoint) const {
    const Runtime& runtime = setup_.site.runtime;
    if (runtime.services == nullptr) return PermissionDenied("SERVICE is not enabled here");
    Names& names = runtime.evaluation.names;
    HG_ASSIGN_OR_RETURN(const Column name,
                        names.ToNames(runtime.request(), Column::Repeat(OwnedTerm(endpoint), 1)));
    if (name[0].kind != Kind::kName || name[0].is_blank_name()) {
      return InvalidArgument("the endpoint of SERVICE must be an IRI, not {}", ToString(name[0]));
    }
    HG_ASSIGN_OR_RETURN(const ServiceClient::Answer answer,
                        runtime.services->Select(runtime.request(), name[0].text().value(),
                                                 service.query, service.names));
    Batch batch{.rows = answer.rows};
    for (size_t i = 0; i < service.variables.size(); ++i) {
      HG_ASSIGN_OR_RETURN(Column ids, names.ToIds(runtime.request(), answer.columns[i],
                                                  runtime.evaluation.id_limit));
      Column owned;
      owned.AppendCopies(ids);
      batch.Set(service.variables[i], Share(std::move(owned)));
    }
    return batch;
  }

  const StageSetup setup_;
  const HashJoin& join_;
  std::mutex mutex_;
  TextArena endpoints_;
  std::map<Term, JoinTable> tables_;  // By endpoint; the one key is unbound for other tables.
  Status status_;
};

}  // namespace

StageOr MakeStage(const HashJoin& join, const StageSetup& setup) {
  return std::make_unique<HashJoinStage>(join, setup);
}

}  // namespace hopgraph
