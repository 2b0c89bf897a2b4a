#pragma once

#include "analytics/library.h"
#include "cluster/cluster.h"
#include "coordinator/algorithm_request.h"
#include "coordinator/write_turns.h"
#include "formats/result_writer.h"

namespace hopgraph {

// As Coordinator::RunAlgorithm.
Status RunOnPredicates(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                       const analytics::Library& library, const AlgorithmRequest& request,
                       ResultSink& sink);

}  // namespace hopgraph
