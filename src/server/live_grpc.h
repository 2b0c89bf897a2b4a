#pragma once

#include <memory>

#include "server/grpc_calls.h"

namespace grpc {
class Service;
}

namespace hopgraph {

// The services of proto/live.proto and proto/feeds.proto. `calls` must outlive them.
std::unique_ptr<grpc::Service> MakeLiveService(GrpcCalls& calls);
std::unique_ptr<grpc::Service> MakeFeedsService(GrpcCalls& calls);

}  // namespace hopgraph
