#pragma once

#include "server/address.h"
#include "server/cluster_commands.h"

namespace hopgraph {

// As RunClusterCommand, at the coordinator with this gRPC address.
StatusOr<ClusterReply> CallClusterCommand(RequestContext& context, const Address& address,
                                          const ClusterRequest& request);

}  // namespace hopgraph
