// The caller's end of a hop, over gRPC. Includes gRPC: for this folder's .cc files only.
#pragma once

#include <memory>
#include <vector>

#include "cluster/rpc.h"
#include "exec/environment.h"

namespace hopgraph {

// Starts a hop that any of `callees` can serve. `first` lacks only its payload.
StatusOr<std::unique_ptr<HopCall>> CallHop(RequestContext& context, std::vector<Callee> callees,
                                           internode::HopMessage first);

}  // namespace hopgraph
