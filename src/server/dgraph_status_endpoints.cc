// /health and /state, in the shapes that Dgraph gives them.
#include <fmt/format.h>

#include <iterator>

#include "server/dgraph_protocol.h"
#include "server/http_call.h"
#include "term/quoting.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr Seconds kStatusTimeout{10};

const RequestContext::Clock::time_point kProcessStart = RequestContext::Clock::now();

int64_t WholeSeconds(auto duration) {
  return std::chrono::duration_cast<std::chrono::seconds>(duration).count();
}

// Leaves the object open.
void AppendInstance(std::string_view instance, std::string_view address, ServerId group,
                    bool healthy, std::string& out) {
  fmt::format_to(std::back_inserter(out), R"({{"instance":"{}","address":)", instance);
  AppendQuoted(address, out);
  fmt::format_to(std::back_inserter(out),
                 R"(,"status":"{}","group":"{}","version":"{}","lastEcho":{})",
                 healthy ? "healthy" : "unhealthy", group, kDgraphVersion,
                 WholeSeconds(std::chrono::system_clock::now().time_since_epoch()));
}

// 0 until the tablet's owner reports the build.
double FractionBuilt(std::span<const ServerStatus> servers, NodeId predicate, Tokenizer tokenizer) {
  for (const ServerStatus& server : servers) {
    for (const IndexBuild& build : server.index_builds) {
      if (build.predicate == predicate && build.tokenizer == tokenizer) return build.fraction;
    }
  }
  return 0;
}

std::vector<const PredicateSchema*> BeingIndexed(const SchemaView& schema) {
  std::vector<const PredicateSchema*> predicates = schema.Predicates();
  std::erase_if(predicates, [](const PredicateSchema* predicate) {
    return std::ranges::all_of(predicate->indexes, &IndexSchema::ready);
  });
  return predicates;
}

void AppendIndexing(std::span<const PredicateSchema* const> predicates,
                    std::span<const ServerStatus> servers, std::string& out) {
  std::string names;
  std::string builds;
  for (const PredicateSchema* predicate : predicates) {
    AppendQuoted(predicate->name, names += names.empty() ? "" : ",");
    for (const IndexSchema& index : predicate->indexes) {
      if (index.ready) continue;
      AppendQuoted(predicate->name,
                   builds += builds.empty() ? R"({"predicate":)" : R"(,{"predicate":)");
      fmt::format_to(std::back_inserter(builds), R"(,"tokenizer":"{}","fraction":{:.3f}}})",
                     NameOf(index.tokenizer),
                     FractionBuilt(servers, predicate->id, index.tokenizer));
    }
  }
  fmt::format_to(std::back_inserter(out),
                 R"(,"ongoing":["opIndexing"],"indexing":[{}],"index_builds":[{}])", names, builds);
}

Status AppendTablets(RequestContext& context, Names& names, const ServerStatus& server,
                     std::string& out) {
  HG_ASSIGN_OR_RETURN(const Column iris, NameTablets(context, names, server));
  for (size_t row = 0; row < iris.size(); ++row) {
    const std::string name =
        QuotedText(fmt::format("{}-{}", context.space(), PredicateOfIri(iris[row].text().value())));
    fmt::format_to(std::back_inserter(out), R"({0}{1}:{{"groupId":{2},"predicate":{1}}})",
                   row > 0 ? "," : "", name, server.id);
  }
  return OkStatus();
}

}  // namespace

Status ServeHealth(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  const Status ready = call.backend().coordinator.Ready();
  if (!ready.ok()) return Unavailable("{}", Message(ready));
  HG_RETURN_IF_ERROR(call.Start(kStatusTimeout));
  Cluster& cluster = call.backend().cluster;
  const bool all = !call.parameters().All("all").empty();
  // Other processes are asked only if there is something to ask, and their silence is no error.
  std::shared_ptr<const SchemaView> schema = cluster.KnownSchema(call.context().space());
  std::vector<const PredicateSchema*> indexing = BeingIndexed(*schema);
  std::vector<ServerStatus> servers;
  if (all || !indexing.empty()) {
    cluster.TakeSnapshot(call.context()).IgnoreError();  // Brings the known schema up to date.
    schema = cluster.KnownSchema(call.context().space());
    indexing = BeingIndexed(*schema);
    servers = cluster.ListServers(call.context()).value_or(std::vector<ServerStatus>());
  }

  std::string json = "[";
  AppendInstance("alpha", call.request().Field("Host"), 1, true, json);
  fmt::format_to(std::back_inserter(json), R"(,"uptime":{})",
                 WholeSeconds(RequestContext::Clock::now() - kProcessStart));
  if (!indexing.empty()) AppendIndexing(indexing, servers, json);
  if (!all) servers.clear();
  for (const ServerStatus& server : servers) {
    AppendInstance("storage", server.address, server.id, server.health.ok(), json += "},");
  }
  call.reply().SetContentType(kJson);
  return call.reply().Write(json += "}]\n");
}

// A storage node is a group of one member, and the sequencer stands for Dgraph's Zero.
Status ServeDgraphState(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  HG_RETURN_IF_ERROR(call.Start(kStatusTimeout));
  Cluster& cluster = call.backend().cluster;
  HG_ASSIGN_OR_RETURN(const auto servers, cluster.ListServers(call.context()));
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(call.context()));
  const auto member = [](const ServerStatus& server, ServerId group) {
    const std::string address = QuotedText(server.address);
    return fmt::format(
        R"("{0}":{{"id":"{0}","groupId":{1},"addr":{2},"leader":true,"amDead":{3}}})", server.id,
        group, address, !server.health.ok());
  };
  std::string groups;
  std::string zeros;
  for (const ServerStatus& server : servers) {
    if (server.sequencer) zeros = member(server, 0);
    groups += fmt::format(R"({}"{}":{{"members":{{{}}},"tablets":{{)", groups.empty() ? "" : ",",
                          server.id, member(server, server.id));
    HG_RETURN_IF_ERROR(AppendTablets(call.context(), snapshot->names(), server, groups));
    groups += "}}";
  }
  call.reply().SetContentType(kJson);
  return call.reply().Write(fmt::format(
      R"({{"counter":"{}","groups":{{{}}},"zeros":{{{}}},"maxTxnTs":"{}","removed":[]}})"
      "\n",
      snapshot->timestamp(), groups, zeros, PublicTimestamp(snapshot->timestamp() + 1)));
}

}  // namespace hopgraph
