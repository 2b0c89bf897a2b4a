// The caller's end of a hop, over gRPC. For this folder's .cc files only.
#pragma once

#include <memory>
#include <vector>

#include "catalog/pending_writes.h"
#include "cluster/rpc.h"
#include "exec/environment.h"

namespace hopgraph {

// Starts a hop that any of `callees` can serve. `first` has only its header.
std::unique_ptr<HopCall> CallHop(RequestContext& context, std::vector<Callee> callees,
                                 internode::Request first, PendingWrites pending);

}  // namespace hopgraph
