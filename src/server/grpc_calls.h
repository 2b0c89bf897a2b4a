#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <atomic>
#include <mutex>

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
  explicit GrpcCalls(Gate& gate) : gate_(gate) {}

  Gate& gate() const { return gate_; }
  Seconds query_timeout() const { return gate_.query_timeout(); }
  // Runs `body` for a caller in `role`, with a visit that has started, under the call's deadline,
  // or else `timeout`, and its cancellation. An asynchronous call may not be asked whether it is
  // cancelled, so its owner sets `done`.
  grpc::Status Handle(grpc::ServerContext& call, Role role, Seconds timeout,
                      absl::FunctionRef<Status(Visit&)> body,
                      const std::atomic<bool>* done = nullptr);
  // Cancels the running calls and all later ones.
  void Stop() { stopping_ = true; }
  // Of the clients whose calls are running.
  absl::flat_hash_set<uint16_t> BusyPorts();

 private:
  Gate& gate_;
  std::atomic<bool> stopping_ = false;
  CancellationWatch watch_;
  std::mutex mutex_;
  absl::flat_hash_set<const grpc::ServerContext*> running_;
};

// A stream's Read and Write, which also fail if the client is too slow or the request is killed.
template <class Stream, class Message>
bool ReadFrom(Visit& visit, Stream& stream, Message& message) {
  if (!visit.patience().Spend([&] { return stream.Read(&message); })) return false;
  visit.patience().Earn(message.ByteSizeLong());
  return true;
}
template <class Stream, class Message>
bool WriteTo(Visit& visit, Stream& stream, const Message& message) {
  if (!visit.patience().Spend([&] { return stream.Write(message); })) return false;
  visit.patience().Earn(message.GetCachedSize());
  return true;
}

// Ends a call with the server's own verdict.
grpc::Status Verdict(grpc::ServerContext& call, const Status& status);

}  // namespace hopgraph
