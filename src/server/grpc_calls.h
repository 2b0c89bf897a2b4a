#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>

#include "base/status.h"
#include "cluster/cancellation_watch.h"
#include "server/gate.h"

namespace grpc {
class ServerContext;
class Status;
}  // namespace grpc

namespace hopgraph {

// Runs the calls of every gRPC service on one port. Thread-safe.
class GrpcCalls {
 public:
  using Body = absl::FunctionRef<Status(RequestContext&, const Backend&)>;

  explicit GrpcCalls(Gate& gate) : gate_(gate) {}

  Gate& gate() const { return gate_; }
  Seconds query_timeout() const { return gate_.query_timeout(); }
  // Runs `body` for a user, on the backend that their rights allow, under the call's deadline, or
  // else `timeout`, and its cancellation.
  grpc::Status Handle(grpc::ServerContext& call, Seconds timeout, Body body);
  // The same for a caller in `role`, with a visit that has started.
  grpc::Status Handle(grpc::ServerContext& call, Role role, Seconds timeout,
                      absl::FunctionRef<Status(Visit&)> body);
  // Cancels the running calls and all later ones.
  void Stop() { stopping_ = true; }

 private:
  Gate& gate_;
  std::atomic<bool> stopping_ = false;
  CancellationWatch watch_;
};

// Ends a call with the server's own verdict.
grpc::Status Verdict(grpc::ServerContext& call, const Status& status);

}  // namespace hopgraph
