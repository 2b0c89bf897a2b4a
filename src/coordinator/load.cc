#include "coordinator/load.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "catalog/write_rules.h"
#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/statement_check.h"
#include "coordinator/template_filler.h"
#include "coordinator/transaction.h"
#include "coordinator/unique_values.h"
#include "coordinator/updates.h"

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

class StagingLoad final : public Load {
 public:
  StagingLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns, LoadOptions options)
      : context_(context),
        cluster_(cluster),
        turns_(turns),
        options_(std::move(options)),
        part_(context.budget()),
        unique_(context.budget()) {}

  Status Add(const Quads& quads) override {
    Status status = Gather(quads);
    const std::lock_guard lock(mutex_);
    status_.Update(status);
    return status;
  }

  Status Commit() override {
    const std::lock_guard lock(mutex_);
    HG_RETURN_IF_ERROR(std::exchange(status_, FailedPrecondition("the load has already ended")));
    if (is_named()) HG_RETURN_IF_ERROR(part_.Add(RegistryEntry(options_.graph.get())));
    if (!staged_) {
      const auto write = [&](Transaction& transaction) -> Status {
        if (options_.replace) {
          HG_RETURN_IF_ERROR(is_named() ? EmptyGraph(transaction, options_.graph)
                                        : transaction.Apply(Clearing()));
        }
        return transaction.Insert(part_.quads());
      };
      return RunTransaction(context_, cluster_, turns_, {}, write).status();
    }
    HG_RETURN_IF_ERROR(Stage(part_.quads()));
    HG_RETURN_IF_ERROR(turns_.Admit(context_));
    HG_RETURN_IF_ERROR(StageUniqueValues());
    const Status committed = staged_->Commit(reads_, read_at_).status();
    return absl::IsAborted(committed) ? WithContext(committed, "nothing was loaded") : committed;
  }

 private:
  bool is_named() const { return options_.type == GraphTarget::Type::kNamed; }

  // What empties a target that is not one named graph.
  WriteSet Clearing() const {
    const bool everything = options_.type == GraphTarget::Type::kDataset;
    return {.clear_default_graph = true,
            .clear_named_graphs = everything,
            .clear_registry = everything};
  }

  Status Gather(const Quads& quads) {
    HG_RETURN_IF_ERROR(context_.Check());
    HG_ASSIGN_OR_RETURN(const Quads checked, CheckStatements(quads));
    std::unique_lock lock(mutex_);
    HG_RETURN_IF_ERROR(status_);
    HG_RETURN_IF_ERROR(part_.Add(checked));
    if (!part_.full()) return OkStatus();
    if (!staged_) {
      status_ = BeginStaging();
      HG_RETURN_IF_ERROR(status_);
    }
    const Part full = std::exchange(part_, Part(context_.budget()));
    lock.unlock();  // Statements have no order, so neither have parts.
    return Stage(full.quads());
  }

  Status Stage(const Quads& quads) {
    if (quads.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(WriteSet writes, Insertion(context_, cluster_, quads));
    HG_RETURN_IF_ERROR(ConformWrites(*schema_, writes));
    HG_RETURN_IF_ERROR(unique_.Hold(*schema_, writes));
    return staged_->Add(writes);
  }

  Status StageUniqueValues() {
    WriteSet writes = unique_.Release();
    if (writes.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(staged_->Add(writes));
    writes.clear_default_graph = options_.replace && !is_named();
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    if (reads_.subjects.empty()) read_at_ = snapshot->timestamp();
    return CheckUniqueValues(context_, *snapshot, writes, reads_);
  }

  Status BeginStaging() {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    schema_ = &snapshot->schema();
    reads_.schema_epoch = schema_->epoch();
    HG_ASSIGN_OR_RETURN(staged_, cluster_.Stage(context_));
    if (!options_.replace) return OkStatus();
    return is_named() ? StageErasureOfGraph() : staged_->Add(Clearing());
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
  WriteTurns& turns_;
  const LoadOptions options_;
  std::mutex mutex_;
  Status status_;  // After an error, the load can never commit.
  Part part_;
  std::unique_ptr<StagedWrites> staged_;  // Set once, under the mutex, as are the next three.
  const SchemaView* schema_ = nullptr;
  ReadSet reads_;
  Timestamp read_at_ = 0;

  HeldUniqueValues unique_;
};

}  // namespace

std::unique_ptr<Load> MakeLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                               LoadOptions options) {
  return std::make_unique<StagingLoad>(context, cluster, turns, std::move(options));
}

}  // namespace hopgraph
