#pragma once

#include <memory>

#include "server/grpc_calls.h"

namespace grpc {
class ServerBuilder;
}  // namespace grpc

namespace hopgraph {

// Serves proto/objects.proto, with a cache of its own.
class ObjectsApi {
 public:
  // Registers it with `builder`. `calls` must outlive the result, and that the server.
  static std::unique_ptr<ObjectsApi> Make(GrpcCalls& calls, grpc::ServerBuilder& builder);
  virtual ~ObjectsApi() = default;

  // Called once the server has started.
  virtual void Start() = 0;
  // Waits for every stream to end. Called once the server has shut down, before it is destroyed.
  virtual void Stop() = 0;
};

}  // namespace hopgraph
