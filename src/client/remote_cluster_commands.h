#pragma once

#include "client/remote.h"
#include "server/cluster_commands.h"

namespace hopgraph {

// As RunClusterCommand, at a coordinator.
StatusOr<ClusterReply> CallClusterCommand(RequestContext& context, const Remote& remote,
                                          const ClusterRequest& request);

}  // namespace hopgraph
