// Joins with a table: a subquery's rows, VALUES, or the answer of another endpoint.
#include <absl/cleanup/cleanup.h>

#include <map>

#include "exec/batch_ops.h"
#include "exec/chain.h"
#include "exec/join_table.h"
#include "exec/spilled_join.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

// A join of this many rows, by the planner's estimate, is built before its first row comes. Later,
// the other cores would be waiting for the table with rows of their own, and could not help.
constexpr double kRowsWorthBuildingEarly = 100'000;

// A table that moves to disk if it outgrows its share of memory. Thread-safe.
class SpillingTable {
 public:
  SpillingTable(const HashJoin& join, const StageSetup& setup)
      : join_(join), setup_(setup), in_memory_(std::in_place, join, setup) {}

  Status Add(const Batch& batch) {
    std::unique_lock lock(mutex_);
    if (on_disk_) {
      lock.unlock();
      return on_disk_->AddToTable(batch);
    }
    HG_RETURN_IF_ERROR(in_memory_->Add(batch));
    if (!in_memory_->crowded()) return OkStatus();
    on_disk_.emplace(join_, setup_);
    const absl::Cleanup release = [this] { in_memory_.reset(); };
    return on_disk_->AddToTable(in_memory_->rows());
  }
  // Called once, after the last Add.
  Status Index() { return on_disk_ ? OkStatus() : in_memory_->Index(); }
  Status Probe(const Batch& batch) {
    return on_disk_ ? on_disk_->AddProbes(batch) : in_memory_->Probe(batch);
  }
  Status Finish() { return on_disk_ ? on_disk_->Finish() : OkStatus(); }
  bool spilled() const { return on_disk_.has_value(); }

 private:
  const HashJoin& join_;
  const StageSetup& setup_;
  std::mutex mutex_;  // Guards both until Index.
  std::optional<JoinTable> in_memory_;
  std::optional<SpilledJoin> on_disk_;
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

  Status Finish() override {
    // The stages after this one may want the memory.
    for (; !tables_.empty(); tables_.erase(tables_.begin())) {
      HG_RETURN_IF_ERROR(tables_.begin()->second.Finish());
    }
    return OkStatus();
  }

  bool streams() const override { return !spilled_; }

  // Builds the table if this is the first that is heard of it.
  StatusOr<SpillingTable*> TableOf(Term endpoint) {
    const std::lock_guard lock(mutex_);
    auto entry = tables_.find(endpoint);
    if (entry == tables_.end()) {
      entry = tables_.try_emplace(endpoints_.Copy(endpoint), join_, setup_).first;
      status_.Update(Build(endpoint, entry->second));
      if (entry->second.spilled()) spilled_ = true;
    }
    HG_RETURN_IF_ERROR(status_);
    return &entry->second;
  }

 private:
  Status Probe(Term endpoint, const Batch& batch) {
    HG_ASSIGN_OR_RETURN(SpillingTable* const table, TableOf(endpoint));
    return table->Probe(batch);
  }

  Status Build(Term endpoint, SpillingTable& table) const {
    const auto add = [&](const Batch& batch) {
      return ForEachCopyableSlice(batch, setup_.site.runtime.budget(),
                                  [&](const Batch& slice) { return table.Add(slice); });
    };
    const auto add_in_runs = [&](const Batch& batch) {
      return ForEachSlice(batch, kBatchRows, add);
    };
    HG_RETURN_IF_ERROR(std::visit(Overloaded{
                                      [&](const Pipeline& pipeline) {
                                        FunctionSink sink(add);
                                        return RunPipeline(pipeline, setup_.site, sink);
                                      },
                                      [&](const Values& values) {
                                        Batch batch{.rows = values.rows};
                                        for (size_t i = 0; i < values.variables.size(); ++i) {
                                          batch.Set(values.variables[i], Borrow(values.columns[i]));
                                        }
                                        return add_in_runs(batch);
                                      },
                                      [&](const Service& service) {
                                        const StatusOr<Batch> answer = Ask(service, endpoint);
                                        if (answer.ok()) return add_in_runs(*answer);
                                        HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
                                        return service.silent ? table.Add(Batch{.rows = 1})
                                                              : answer.status();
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
  std::map<Term, SpillingTable> tables_;  // By endpoint; the one key is unbound for other tables.
  Status status_;
  std::atomic<bool> spilled_ = false;
};

}  // namespace

StageOr MakeStage(const HashJoin& join, const StageSetup& setup) {
  auto stage = std::make_unique<HashJoinStage>(join, setup);
  const Pipeline* build = std::get_if<Pipeline>(&join.table);
  if (setup.site.parallel && build != nullptr && !build->steps.empty() &&
      std::min(setup.step.estimated_rows, build->steps.back().estimated_rows) >=
          kRowsWorthBuildingEarly) {
    HG_RETURN_IF_ERROR(stage->TableOf({}).status());
  }
  return stage;
}

}  // namespace hopgraph
