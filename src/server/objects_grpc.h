#pragma once

#include <memory>

#include "server/grpc_calls.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hopgraph {

// Serves proto/objects.proto, with a cache of its own. `calls` must outlive the result.
std::unique_ptr<grpc::Service> MakeObjectsService(GrpcCalls& calls);

}  // namespace hopgraph
