// One read that any of several nodes can answer. Includes gRPC: for this folder's .cc files only.
#pragma once

#include <grpcpp/completion_queue.h>

#include <memory>
#include <stop_token>
#include <vector>

#include "cluster/rpc.h"

namespace hopgraph {

struct HedgeOptions {
  using Clock = RequestContext::Clock;

  bool streams = false;  // The method takes and gives a stream, and its first call is not counted.
  // How long a node may be silent before it is pinged, and again before the next is asked as well.
  Clock::duration patience = std::chrono::milliseconds(2);
  // How long to go on asking while every node is unavailable.
  Clock::duration persistence = kConnectPatience;
  Clock::time_point limit = Clock::time_point::max();  // As in OutgoingCall.
};

// Asks the first node. If that fails, or is silent and does not answer a ping either, asks the next
// as well, and takes whichever answers first. A node that is merely busy with a long call answers
// its pings, so long calls are not made twice. It all runs on the caller's thread.
class HedgedCall {
 public:
  // `header` is part of `request`. Both must outlive the call, which sets the server's token.
  HedgedCall(RequestContext& context, std::vector<Callee> callees, std::string_view method,
             const google::protobuf::MessageLite& request, internode::Header& header,
             const HedgeOptions& options);
  HedgedCall(const HedgedCall&) = delete;
  HedgedCall& operator=(const HedgedCall&) = delete;
  ~HedgedCall();

  // Gives the next message, or false at the end. The start of a stream is held back, so that only a
  // long one can fail after some of it was read.
  bool Read(google::protobuf::MessageLite& reply);
  // After Read has returned false.
  const Status& outcome() const { return outcome_; }
  // Thread-safe.
  void Cancel() { cancel_.request_stop(); }

 private:
  using Clock = RequestContext::Clock;
  struct Attempt;

  // Sets the winner, or says why there is none.
  Status Decide();
  // One round, whose attempts start at `first`.
  Status AskEach(size_t first);
  void Start(const Callee& callee);
  // Handles one event and returns whose it was, or null at `deadline`.
  Attempt* Step(Clock::time_point deadline);
  // Pings the newest attempt when that is due. Returns whether the next node should be asked.
  bool IsOverdue(Attempt& attempt, const Callee& next);
  Status OutcomeOf(Attempt& attempt);

  RequestContext& context_;
  const std::vector<Callee> callees_;
  const std::string method_;
  const google::protobuf::MessageLite& request_;
  internode::Header& header_;
  const HedgeOptions options_;
  std::stop_source cancel_;
  grpc::CompletionQueue queue_;
  std::vector<std::unique_ptr<Attempt>> attempts_;
  size_t pending_events_ = 0;
  Attempt* winner_ = nullptr;
  Status outcome_;
};

// For a method that takes and gives one message.
Status AskAny(RequestContext& context, std::vector<Callee> callees, std::string_view method,
              const google::protobuf::MessageLite& request, internode::Header& header,
              google::protobuf::MessageLite& reply, const HedgeOptions& options = {});

}  // namespace hopgraph
