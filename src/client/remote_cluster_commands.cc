#include "client/remote_cluster_commands.h"

#include "client/connection.h"

namespace hopgraph {

StatusOr<ClusterReply> CallClusterCommand(RequestContext& context, const Remote& remote,
                                          const ClusterRequest& request) {
  for (const auto* text : {&request.predicate, &request.subject, &request.node, &request.from}) {
    HG_RETURN_IF_ERROR(CheckUtf8(*text));
  }
  v1::AdministerRequest message;
  message.set_action(static_cast<v1::AdministerRequest::Action>(request.action));
  message.set_predicate(request.predicate);
  message.set_subject(request.subject);
  message.set_node(request.node);
  message.set_from(request.from);
  message.set_json(request.json);

  Connection connection(remote);
  HG_ASSIGN_OR_RETURN(
      const v1::AdministerReply reply,
      CallUnary(context, connection, &Connection::Stub::Administer, message, /*may_write=*/false));
  return ClusterReply{reply.text(), reply.finding()};
}

}  // namespace hopgraph
