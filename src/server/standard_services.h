// The services that gRPC's own tools expect. gRPC's implementations of them would pass by the gate.
#pragma once

#include <memory>
#include <span>

#include "server/grpc_calls.h"

namespace grpc {
class Service;
}

namespace hopgraph {

// `services` are the full names of those that the server offers. They and `calls` must outlive the
// result.

// Tells anyone whether the server is ready, as /health does.
std::unique_ptr<grpc::Service> MakeHealthService(GrpcCalls& calls,
                                                 std::span<const char* const> services);
// Describes `services`, and nothing else of this process, to a user.
std::unique_ptr<grpc::Service> MakeReflectionService(GrpcCalls& calls,
                                                     std::span<const char* const> services);

}  // namespace hopgraph
