#include "coordinator/dql_commands.h"

#include "coordinator/dql_service.h"
#include "dql/parser.h"
#include "term/quoting.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

std::string MutationReply(const DqlOutcome& outcome) {
  std::string json = R"({"code":"Success","message":"Done","queries":)";
  json.append(outcome.answer.empty() ? "null" : outcome.answer).append(R"(,"uids":{)");
  for (const auto& [label, node] : outcome.new_nodes) {
    if (json.back() != '{') json += ',';
    AppendQuoted(label, json);
    AppendUid(node, json.append(":\""));
    json += '"';
  }
  return json + "}}";
}

class LocalDqlCommands final : public DqlCommands {
 public:
  LocalDqlCommands(Cluster& cluster, DqlService& service) : cluster_(cluster), service_(service) {}

  StatusOr<std::string> Run(RequestContext& context, const DqlText& request,
                            const WriteText& write) override {
    HG_ASSIGN_OR_RETURN(const dql::Request parsed,
                        dql::ParseAnyRequest(request.text, request.parameters));
    const bool writes = !parsed.mutations.empty();
    if (request.allow == (writes ? sparql::Allow::kQuery : sparql::Allow::kUpdate)) {
      return writes ? InvalidArgument("expected a query, but this is a mutation")
                    : InvalidArgument("expected a mutation, but this is a query");
    }
    Reservation memory(context.budget());
    const DqlOptions options{.transaction = request.transaction.id,
                             .commit = writes && request.transaction.id == 0,
                             .read_only = !writes,
                             .explain = request.explain};
    HG_ASSIGN_OR_RETURN(DqlOutcome outcome, service_.Run(context, parsed, options, memory));
    if (request.explain != Explain::kPlan) {
      if (writes || outcome.answer.empty()) outcome.answer = writes ? MutationReply(outcome) : "{}";
      HG_RETURN_IF_ERROR(write(outcome.answer));
    }
    return std::move(outcome.plans);
  }

  Status Alter(RequestContext& context, const DqlAlteration& alteration) override {
    return service_.Alter(context, alteration);
  }

  StatusOr<TransactionHandle> Begin(RequestContext& context, bool read_only) override {
    Reservation memory(context.budget());
    HG_ASSIGN_OR_RETURN(const DqlOutcome begun,
                        service_.Run(context, {}, {.read_only = read_only}, memory));
    return TransactionHandle{begun.transaction};
  }

  StatusOr<uint64_t> Commit(RequestContext& context,
                            const TransactionHandle& transaction) override {
    return service_.Commit(context, transaction.id);
  }

  Status Abort(RequestContext& context, const TransactionHandle& transaction) override {
    return service_.Abort(context, transaction.id);
  }

  StatusOr<std::unique_ptr<DgraphLoad>> BeginLoad(RequestContext& context,
                                                  const DgraphLoadOptions& options) override {
    return BeginDgraphLoad(context, cluster_, options);
  }

  StatusOr<DgraphExport> Export(RequestContext& context, DgraphFormat format,
                                const WriteText& write) override {
    return ExportDgraph(context, cluster_, format, write);
  }

 private:
  Cluster& cluster_;
  DqlService& service_;
};

}  // namespace

std::unique_ptr<DqlCommands> DqlCommands::Make(Cluster& cluster, DqlService& service) {
  return std::make_unique<LocalDqlCommands>(cluster, service);
}

}  // namespace hopgraph
