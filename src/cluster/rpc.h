// What both ends of proto/internode.proto share. Includes gRPC: for this folder's .cc files only.
#pragma once

#include <absl/container/node_hash_map.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/request_context.h"
#include "proto/internode.grpc.pb.h"

namespace hopgraph {

// A trailer with the number of calls that the callee made in turn. It comes with every error that
// the callee chose, which tells those from a call that broke.
inline constexpr const char* kCallsTrailer = "hopgraph-calls";

struct Connection {
  explicit Connection(const std::string& address);

  // Fails with Unavailable if it cannot connect within `patience`.
  Status Await(const RequestContext& context, std::chrono::milliseconds patience) const;

  const std::shared_ptr<grpc::Channel> channel;
  const std::unique_ptr<internode::Storage::Stub> stub;
};

// One connection for each address. Thread-safe.
class Connections {
 public:
  const Connection& To(const std::string& address);

 private:
  std::mutex mutex_;
  absl::node_hash_map<std::string, Connection> connections_;
};

// One call, under the deadline and cancellation of a request.
class OutgoingCall {
 public:
  using Clock = RequestContext::Clock;

  // The call also ends at `limit`, and is then Unavailable.
  explicit OutgoingCall(RequestContext& request,
                        Clock::time_point limit = Clock::time_point::max());

  grpc::ClientContext* context() { return &context_; }
  // Converts the call's result. A call that broke is Unavailable, unless the request has ended.
  Status Finish(const grpc::Status& status);
  // After Finish: whether the result is the callee's own.
  bool answered() const { return answered_; }

 private:
  struct Cancel {
    grpc::ClientContext* context;
    void operator()() const { context->TryCancel(); }
  };

  RequestContext& request_;
  const bool limited_;
  grpc::ClientContext context_;
  std::stop_callback<Cancel> on_cancel_;
  bool answered_ = false;
};

}  // namespace hopgraph
