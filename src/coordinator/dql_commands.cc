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
    Reservation memory(context.budget());
    const DqlOptions options{.commit = writes, .read_only = !writes, .explain = request.explain};
    HG_ASSIGN_OR_RETURN(DqlOutcome outcome, service_.Run(context, parsed, options, memory));
    if (request.explain != Explain::kPlan) {
      if (writes || outcome.answer.empty()) outcome.answer = writes ? MutationReply(outcome) : "{}";
      HG_RETURN_IF_ERROR(write(outcome.answer));
    }
    return std::move(outcome.plans);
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
