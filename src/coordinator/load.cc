#include "coordinator/load.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "catalog/write_rules.h"
#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/single_values.h"
#include "coordinator/statement_check.h"
#include "coordinator/template_filler.h"
#include "coordinator/transaction.h"
#include "coordinator/unique_values.h"
#include "coordinator/updates.h"
#include "loader/sorted_load.h"

namespace hopgraph {
namespace {

constexpr size_t kPartRows = 50'000;
constexpr size_t kPartBytes = 16 << 20;
// Each parser may be staging a part, which it holds three times over.
constexpr size_t kPartsPerBudget = 64;

// Statements that are not yet staged, and their share of the budget.
class Part {
 public:
  explicit Part(MemoryBudget& budget)
      : most_bytes_(std::min(kPartBytes, budget.limit() / kPartsPerBudget)), memory_(budget) {}

  const Quads& quads() const { return quads_; }
  bool full() const { return quads_.size() >= kPartRows || bytes_ >= most_bytes_; }

  // Shares the text of `quads`, which must own it.
  Status Add(const Quads& quads) {
    bytes_ += quads.bytes();
    for (size_t i = 0; i < ColumnsOf(quads).size(); ++i) {
      ColumnsOf(quads_)[i]->AppendRange(*ColumnsOf(quads)[i], 0, quads.size());
      ColumnsOf(quads_)[i]->RetainOwnersOf(*ColumnsOf(quads)[i]);
    }
    return memory_.Resize(3 * bytes_);  // Binding and sorting each make a copy.
  }

 private:
  Quads quads_;
  size_t bytes_ = 0;
  size_t most_bytes_;
  Reservation memory_;
};

bool HasNamedTarget(const LoadOptions& options) {
  return options.type == GraphTarget::Type::kNamed;
}

// What empties a target that is not one named graph.
WriteSet ClearingOf(const LoadOptions& options) {
  const bool everything = options.type == GraphTarget::Type::kDataset;
  return {
      .clear_default_graph = true, .clear_named_graphs = everything, .clear_registry = everything};
}

// One stage of a load. Destroying it without a Commit discards it. Add is thread-safe.
class LoadStage {
 public:
  LoadStage(RequestContext& context, Cluster& cluster, const LoadOptions& options)
      : context_(context),
        cluster_(cluster),
        options_(options),
        part_(context.budget()),
        single_values_(context),
        unique_(context.budget()) {}

  Status Begin() {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    schema_ = &snapshot->schema();
    reads_.schema_epoch = schema_->epoch();
    HG_ASSIGN_OR_RETURN(staged_, cluster_.Stage(context_));
    if (!options_.replace) return OkStatus();
    return HasNamedTarget(options_) ? StageErasureOfGraph() : staged_->Add(ClearingOf(options_));
  }

  // `quads` own their text.
  Status Add(const Quads& quads) {
    std::unique_lock lock(mutex_);
    HG_RETURN_IF_ERROR(part_.Add(quads));
    if (!part_.full()) return OkStatus();
    const Part full = std::exchange(part_, Part(context_.budget()));
    lock.unlock();  // Statements have no order, so neither have parts.
    return Stage(full.quads());
  }

  // Sends those of `large` that are empty and have no rules to obey as tables.
  Status AddSorted(const SortedLoad& sorted, std::vector<NodeId> large) {
    std::erase_if(large, [&](NodeId predicate) { return schema_->Find(predicate) != nullptr; });
    if (!large.empty()) {
      HG_ASSIGN_OR_RETURN(bulk_, staged_->FreezeEmpty(large));
    }
    std::span<const NodeId> frozen;
    if (bulk_ != nullptr) {
      frozen = bulk_->predicates();
      HG_RETURN_IF_ERROR(sorted.Fill(*bulk_));
    }
    return sorted.ForEachBatch(frozen, [this](const Quads& quads) { return Add(quads); });
  }

  Status Commit(WriteTurns& turns) {
    if (HasNamedTarget(options_)) {
      HG_RETURN_IF_ERROR(part_.Add(RegistryEntry(options_.graph.get())));
    }
    HG_RETURN_IF_ERROR(Stage(part_.quads()));
    HG_RETURN_IF_ERROR(single_values_.Finish(*schema_));
    // The update that holds the others back may be waiting for a frozen tablet.
    if (bulk_ == nullptr) HG_RETURN_IF_ERROR(turns.Admit(context_));
    HG_RETURN_IF_ERROR(StageUniqueValues());
    const Status committed = staged_->Commit(reads_, read_at_).status();
    return absl::IsAborted(committed) ? WithContext(committed, "nothing was loaded") : committed;
  }

 private:
  Status Stage(const Quads& quads) {
    if (quads.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(WriteSet writes, Insertion(context_, cluster_, quads));
    HG_RETURN_IF_ERROR(ConformWrites(*schema_, writes));
    HG_RETURN_IF_ERROR(single_values_.Note(*schema_, writes));
    HG_RETURN_IF_ERROR(unique_.Hold(*schema_, writes));
    return staged_->Add(writes);
  }

  Status StageUniqueValues() {
    WriteSet writes = unique_.Release();
    if (writes.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(staged_->Add(writes));
    writes.clear_default_graph = options_.replace && !HasNamedTarget(options_);
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    if (reads_.subjects.empty()) read_at_ = snapshot->timestamp();
    return CheckUniqueValues(context_, *snapshot, writes, reads_);
  }

  // Every insertion into the graph also writes its entry in the registry, so that is all that the
  // load has to have read. An erasure that it misses changes nothing.
  Status StageErasureOfGraph() {
    HG_ASSIGN_OR_RETURN(const Column graph,
                        cluster_.Bind(context_, Column::Repeat(options_.graph, 1)));
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    reads_.subjects.emplace_back(kGraphRegistry, graph[0].payload);
    read_at_ = snapshot->timestamp();
    HG_ASSIGN_OR_RETURN(const sparql::Template statements,
                        ResolveConstants(context_, snapshot->names(), snapshot->id_limit(),
                                         StatementsTo(options_.graph)));
    TemplateFiller filler(statements);
    const auto stage = [&](const Quads& erased) { return staged_->Add(WriteSet::Of(erased, {})); };
    return Reader(context_, *snapshot, {})
        .Run(StatementsIn(ScopeOfGraph(options_.graph)),
             [&](std::span<const Column* const> columns, size_t count) {
               return filler.Fill(columns, count, stage);
             });
  }

  RequestContext& context_;
  Cluster& cluster_;
  const LoadOptions& options_;
  std::unique_ptr<StagedWrites> staged_;
  BulkTablets* bulk_ = nullptr;
  const SchemaView* schema_ = nullptr;
  ReadSet reads_;
  Timestamp read_at_ = 0;

  std::mutex mutex_;
  Part part_;
  SingleValueCheck single_values_;
  HeldUniqueValues unique_;
};

// Holds the statements until there are too many for one transaction. It then sorts them, or if
// there is no memory for that, stages them as they come.
class GrowingLoad final : public Load {
 public:
  GrowingLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns, LoadOptions options)
      : context_(context),
        cluster_(cluster),
        turns_(turns),
        options_(std::move(options)),
        held_(context.budget()) {}

  Status Add(const Quads& quads) override {
    Status status = Gather(quads);
    const std::lock_guard lock(mutex_);
    status_.Update(status);
    return status;
  }

  Status Commit() override {
    const std::lock_guard lock(mutex_);
    HG_RETURN_IF_ERROR(std::exchange(status_, FailedPrecondition("the load has already ended")));
    if (sorted_) return CommitSorted();
    return stage_ ? stage_->Commit(turns_) : CommitHeld();
  }

 private:
  Status Gather(const Quads& quads) {
    HG_RETURN_IF_ERROR(context_.Check());
    HG_ASSIGN_OR_RETURN(const Quads checked, CheckStatements(quads));
    std::unique_lock lock(mutex_);
    HG_RETURN_IF_ERROR(status_);
    if (sorted_ || stage_) {
      lock.unlock();
      return PassOn(checked);
    }
    HG_RETURN_IF_ERROR(held_.Add(checked));
    if (!held_.full()) return OkStatus();
    sorted_ = SortedLoad::Open(context_);
    if (!sorted_)
      HG_RETURN_IF_ERROR(status_ = stage_.emplace(context_, cluster_, options_).Begin());
    const Part full = std::exchange(held_, Part(context_.budget()));
    lock.unlock();
    return PassOn(full.quads());
  }

  Status PassOn(const Quads& quads) { return sorted_ ? sorted_->Add(quads) : stage_->Add(quads); }

  Status CommitHeld() {
    const bool named = HasNamedTarget(options_);
    if (named) HG_RETURN_IF_ERROR(held_.Add(RegistryEntry(options_.graph.get())));
    const auto write = [&](Transaction& transaction) -> Status {
      if (options_.replace) {
        HG_RETURN_IF_ERROR(named ? EmptyGraph(transaction, options_.graph)
                                 : transaction.Apply(ClearingOf(options_)));
      }
      return transaction.Insert(held_.quads());
    };
    return RunTransaction(context_, cluster_, turns_, {}, write).status();
  }

  Status CommitSorted() {
    HG_ASSIGN_OR_RETURN(const std::vector<NodeId> large, sorted_->Finish(cluster_));
    return RetryStaging([&](bool as_tables) {
      LoadStage stage(context_, cluster_, options_);
      HG_RETURN_IF_ERROR(stage.Begin());
      HG_RETURN_IF_ERROR(stage.AddSorted(*sorted_, as_tables ? large : std::vector<NodeId>()));
      return stage.Commit(turns_);
    });
  }

  RequestContext& context_;
  Cluster& cluster_;
  WriteTurns& turns_;
  const LoadOptions options_;

  std::mutex mutex_;
  Status status_;  // After an error, the load can never commit.
  Part held_;
  // At most one of these is set, once, under the mutex.
  std::unique_ptr<SortedLoad> sorted_;
  std::optional<LoadStage> stage_;
};

}  // namespace

Status RetryStaging(absl::FunctionRef<Status(bool as_tables)> attempt) {
  constexpr int kMostTries = 3;
  for (int tries = 1; tries < kMostTries; ++tries) {
    Status status = attempt(/*as_tables=*/true);
    if (!absl::IsAborted(status) && !absl::IsUnavailable(status)) return status;
    spdlog::warn("sending a load again: {}", Message(status));
  }
  return attempt(/*as_tables=*/false);
}

std::unique_ptr<Load> MakeLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                               LoadOptions options) {
  return std::make_unique<GrowingLoad>(context, cluster, turns, std::move(options));
}

}  // namespace hopgraph
