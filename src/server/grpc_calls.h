#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>

#include "base/status.h"
#include "cluster/cancellation_watch.h"
#include "server/backend.h"

namespace grpc {
class ServerContext;
class Status;
}  // namespace grpc

namespace hopgraph {

// Runs the calls of every gRPC service on one port. Thread-safe.
class GrpcCalls {
 public:
  explicit GrpcCalls(const Backend& backend) : backend_(backend) {}

  const Backend& backend() const { return backend_; }
  // Runs `body` under the call's deadline, or else `timeout`, and its cancellation.
  grpc::Status Handle(grpc::ServerContext& call, Seconds timeout,
                      absl::FunctionRef<Status(RequestContext&)> body);
  // Cancels the running calls and all later ones.
  void Stop() { stopping_ = true; }

 private:
  const Backend backend_;
  std::atomic<bool> stopping_ = false;
  CancellationWatch watch_;
};

}  // namespace hopgraph
