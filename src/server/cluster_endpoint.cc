// The storage nodes and their tablets, as JSON.
#include "server/cluster_commands.h"
#include "server/http_call.h"
#include "term/literal.h"
#include "term/quoting.h"

namespace hopgraph {
namespace {

constexpr Seconds kTimeout{10};

// N-Triples writes a string as JSON does.

// Naming tablets needs other servers, and the listing matters most when some are down.
std::string PrintTablets(RequestContext& context,
                         const StatusOr<std::unique_ptr<Snapshot>>& snapshot,
                         const ServerStatus& server) {
  const StatusOr<Column> iris =
      snapshot.ok() ? NameTablets(context, (*snapshot)->names(), server) : snapshot.status();
  if (!iris.ok()) {
    return fmt::format(R"("tablets": null, "tablets_error": {})",
                       QuotedText(Message(iris.status())));
  }
  std::string list = R"("tablets": [)";
  for (size_t row = 0; row < iris->size(); ++row) {
    list.append(row > 0 ? ", " : "").append(QuotedText((*iris)[row].text().value()));
  }
  return list + "]";
}

std::string PrintHealth(const ServerStatus& server) {
  if (!server.health.ok()) {
    return fmt::format(R"("healthy": false, "error": {})", QuotedText(Message(server.health)));
  }
  return fmt::format(
      R"("healthy": true, "applied": {}, "hop_calls": {}, "hop_bytes_in": {}, "hop_bytes_out": {})",
      server.applied, server.hop_calls, server.hop_bytes_in, server.hop_bytes_out);
}

}  // namespace

StatusOr<Column> NameTablets(RequestContext& context, Names& names, const ServerStatus& server) {
  Column ids;
  for (const NodeId predicate : server.tablets) {
    if (predicate >= kFirstNodeId) ids.Append(Term::Node(predicate));
  }
  return names.ToNames(context, ids);
}

Status ServeClusterStatus(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  HG_RETURN_IF_ERROR(call.Start(kTimeout));
  Cluster& cluster = call.backend().cluster;
  HG_ASSIGN_OR_RETURN(const auto servers, cluster.ListServers(call.context()));
  const auto snapshot = cluster.TakeSnapshot(call.context());
  std::string json = R"({"servers": [)";
  for (const ServerStatus& server : servers) {
    json += &server == servers.data() ? "\n  " : ",\n  ";
    json += fmt::format(R"({{"id": {}, "address": {}, "sequencer": {}, {}, {}}})", server.id,
                        QuotedText(server.address), server.sequencer, PrintHealth(server),
                        PrintTablets(call.context(), snapshot, server));
  }
  call.reply().SetContentType(kJson);
  return call.reply().Write(json + "\n]}\n");
}

Status ServeClusterPieces(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  HG_RETURN_IF_ERROR(call.Start(kTimeout));
  HG_ASSIGN_OR_RETURN(const ClusterReply status,
                      RunClusterCommand(call.context(), call.backend().cluster, {.json = true}));
  call.reply().SetContentType(kJson);
  return call.reply().Write(status.text);
}

}  // namespace hopgraph
