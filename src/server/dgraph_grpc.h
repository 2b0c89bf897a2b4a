#pragma once

#include <memory>

#include "server/grpc_calls.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hopgraph {

// Serves proto/dgraph.proto. `calls` must outlive the result.
std::unique_ptr<grpc::Service> MakeDgraphService(GrpcCalls& calls);

}  // namespace hopgraph
