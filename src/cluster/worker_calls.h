// Both ends of proto/workers.proto. A job's calls have connections of their own, so that its bulk
// never queues in front of a hop.
#pragma once

#include <memory>

#include "analytics/worker_nodes.h"
#include "cluster/cluster.h"

namespace grpc {
class Service;
}

namespace hopgraph {

// The nodes that answer and are not draining. `cluster` must outlive the result.
analytics::WorkerNodes WorkerNodesOf(Cluster& cluster);

// Both arguments must outlive the result.
std::unique_ptr<grpc::Service> MakeWorkerService(const analytics::Library& library,
                                                 MemoryBudget& budget);

}  // namespace hopgraph
