#pragma once

#include <span>

#include "cluster/cluster.h"

namespace hopgraph {

// Fails with InvalidArgument if one of `nodes` has an IRI and is in no statement of `snapshot`.
// The uids of such nodes are dense, so whoever could write to them all could read back every IRI.
Status CheckNamedNodesAreShown(RequestContext& context, Snapshot& snapshot,
                               std::span<const NodeId> nodes);

}  // namespace hopgraph
