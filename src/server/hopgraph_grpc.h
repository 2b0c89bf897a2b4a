#pragma once

#include <memory>

#include "server/grpc_calls.h"

namespace grpc {
class Service;
}

namespace hopgraph {

// The service of proto/hopgraph.proto. `calls` must outlive it.
std::unique_ptr<grpc::Service> MakeHopgraphService(GrpcCalls& calls);

}  // namespace hopgraph
