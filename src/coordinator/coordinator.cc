#include "coordinator/coordinator.h"

#include "analytics/jobs.h"
#include "coordinator/algorithm_runs.h"
#include "coordinator/answers.h"
#include "coordinator/dql_service.h"
#include "coordinator/load.h"
#include "coordinator/transaction.h"
#include "coordinator/updates.h"
#include "sparql/parser.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

Status IgnoreRows(std::span<const Column* const> /*columns*/, size_t /*count*/) {
  return OkStatus();
}

// The name of a named graph, and otherwise unbound.
StatusOr<OwnedTerm> NameOf(const GraphTarget& target) {
  if (target.type != GraphTarget::Type::kNamed) return OwnedTerm();
  HG_RETURN_IF_ERROR(WithContext(CheckIri(target.iri), "the graph's name"));
  return OwnedTerm::Name(target.iri);
}

class ClusterCoordinator final : public Coordinator {
 public:
  ClusterCoordinator(Cluster& cluster, RemoteSources* remote, const analytics::Library& library,
                     WriteTurns* turns = nullptr)
      : cluster_(cluster),
        remote_(remote),
        library_(library),
        turns_(turns != nullptr ? *turns : own_turns_.emplace()) {}

  Status Ready() override { return cluster_.Ready(); }
  DqlService* dql() override { return &dql_; }
  std::unique_ptr<Coordinator> Through(Cluster& view) override {
    return std::make_unique<ClusterCoordinator>(view, remote_, library_, &turns_);
  }

  StatusOr<SparqlOutcome> Sparql(RequestContext& context, const SparqlRequest& request,
                                 ResultSink& sink) override {
    Reservation memory(context.budget());
    const sparql::ParseOptions parsing{request.allow, request.base_iri, request.default_graphs,
                                       request.named_graphs, &request.parameters};
    HG_ASSIGN_OR_RETURN(const sparql::Request parsed,
                        sparql::Parse(context, request.text, parsing, memory));
    analytics::Jobs jobs(library_, cluster_.worker_nodes());
    const RunOptions options{.explain = request.explain,
                             .optimize = request.optimize,
                             .services = remote_,
                             .procedures = &jobs};
    HG_ASSIGN_OR_RETURN(std::string plan, std::visit(
                                              [&](const auto& form) {
                                                return Run(context, request.transaction.id, form,
                                                           options, sink);
                                              },
                                              parsed));
    return SparqlOutcome{std::holds_alternative<sparql::Update>(parsed), std::move(plan)};
  }

  Status RunAlgorithm(RequestContext& context, const AlgorithmRequest& request,
                      ResultSink& sink) override {
    return RunOnPredicates(context, cluster_, turns_, library_, request, sink);
  }

  StatusOr<std::unique_ptr<Load>> BeginLoad(RequestContext& context, const GraphTarget& target,
                                            bool replace) override {
    HG_ASSIGN_OR_RETURN(OwnedTerm graph, NameOf(target));
    // Any writer may add a graph. Others are refused before their data is spooled to disk.
    HG_RETURN_IF_ERROR(cluster_.CheckWritable(context, kGraphRegistry));
    return MakeLoad(context, cluster_, turns_, {target.type, std::move(graph), replace});
  }

  Status Export(RequestContext& context, const GraphTarget& target, ResultSink& sink) override {
    HG_ASSIGN_OR_RETURN(const OwnedTerm graph, NameOf(target));
    return Read(context, 0, {},
                [&](Reader& reader) { return ExportGraphs(reader, target.type, graph, sink); })
        .status();
  }

 private:
  // Runs `body` on the snapshot of the transaction `within`, or a new one, and returns its plans.
  StatusOr<std::string> Read(RequestContext& context, TransactionId within,
                             const RunOptions& options, absl::FunctionRef<Status(Reader&)> body) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, SnapshotFor(context, cluster_, within));
    Reader reader(context, *snapshot, options);
    HG_RETURN_IF_ERROR(body(reader));
    return reader.plans();
  }

  template <class QueryForm>
  StatusOr<std::string> Run(RequestContext& context, TransactionId within, const QueryForm& form,
                            const RunOptions& options, ResultSink& sink) {
    HG_RETURN_IF_ERROR(analytics::CheckCalls(library_, form.query));
    return Read(context, within, options, [&](Reader& reader) {
      return options.explain == Explain::kPlan ? reader.Run(form.query, IgnoreRows)
                                               : Answer(reader, form, sink);
    });
  }

  StatusOr<std::string> Run(RequestContext& context, TransactionId within,
                            const sparql::Update& update, const RunOptions& options,
                            ResultSink& /*sink*/) {
    if (options.explain == Explain::kPlan) return PlanUpdate(context, within, update, options);
    const auto operate = [&](Transaction& transaction) {
      for (const sparql::Operation& operation : update.operations) {
        HG_RETURN_IF_ERROR(RunOperation(transaction, operation, remote_));
      }
      return OkStatus();
    };
    if (within == 0) return RunTransaction(context, cluster_, turns_, options, operate);
    Transaction step(context, cluster_, options, within);
    HG_RETURN_IF_ERROR(operate(step));
    HG_RETURN_IF_ERROR(step.Finish());
    return step.plans();
  }

  // The plan of an update is that of each of its WHERE clauses.
  StatusOr<std::string> PlanUpdate(RequestContext& context, TransactionId within,
                                   const sparql::Update& update, const RunOptions& options) {
    return Read(context, within, options, [&](Reader& reader) {
      for (const sparql::Operation& operation : update.operations) {
        if (const auto* modify = std::get_if<sparql::Modify>(&operation)) {
          HG_RETURN_IF_ERROR(reader.Run(modify->where, IgnoreRows));
        }
      }
      return OkStatus();
    });
  }

  Cluster& cluster_;
  RemoteSources* remote_;
  const analytics::Library& library_;
  std::optional<WriteTurns> own_turns_;
  WriteTurns& turns_;
  DqlService dql_{cluster_, turns_};
};

}  // namespace

std::unique_ptr<Coordinator> Coordinator::Make(Cluster& cluster, RemoteSources* remote,
                                               const analytics::Library* library) {
  return std::make_unique<ClusterCoordinator>(
      cluster, remote, library != nullptr ? *library : analytics::Library::BuiltIn());
}

}  // namespace hopgraph
