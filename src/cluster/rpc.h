// What both ends of proto/internode.proto share. Includes gRPC: for this folder's .cc files only.
#pragma once

#include <absl/container/node_hash_map.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/request_context.h"
#include "catalog/catalog.h"
#include "proto/internode.grpc.pb.h"

namespace hopgraph {

// A trailer with the number of calls that the callee made in turn. It comes with every error that
// the callee chose, which tells those from a call that broke.
inline constexpr const char* kCallsTrailer = "hopgraph-calls";

struct Connection {
  explicit Connection(const std::string& address);

  // Fails with Unavailable if it cannot connect within `patience`.
  Status Await(const RequestContext& context, std::chrono::milliseconds patience) const;

  // A node that was slow or silent is asked last for a while.
  void Shun() const;
  bool shunned() const { return RequestContext::Clock::now() < shunned_until.load(); }

  const std::shared_ptr<grpc::Channel> channel;
  const std::unique_ptr<internode::Storage::Stub> stub;
  mutable std::atomic<RequestContext::Clock::time_point> shunned_until{};
};

// The node that a call goes to.
struct Callee {
  // Names the node in an error that is its own.
  Status Blame(const Status& status) const;

  ServerId id = 0;     // 0 for the sequencer, which is known by its address alone.
  uint64_t token = 0;  // Likewise.
  std::string address;
  const Connection* connection = nullptr;
};

// Long enough to reconnect to a node that has just come back.
inline constexpr std::chrono::seconds kConnectPatience{2};

void SetPiece(TabletId tablet, SubjectRange subjects, internode::Piece& piece);

// One connection for each address. Thread-safe.
class Connections {
 public:
  const Connection& To(const std::string& address);
  Callee To(const Catalog& catalog, ServerId server);
  // In an order that spreads the calls over them, with the shunned ones last.
  std::vector<Callee> To(const Catalog& catalog, const ServerList& servers);

 private:
  std::mutex mutex_;
  absl::node_hash_map<std::string, Connection> connections_;
  std::atomic<size_t> turn_ = 0;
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
