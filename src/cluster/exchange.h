// For this folder's .cc files only.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "cluster/rpc.h"

namespace hopgraph {

// One call to one node, under the deadline and cancellation of a request. It makes progress only
// within Step. Destroying it before it has ended cancels it. Only Cancel is thread-safe.
class Exchange {
 public:
  using Clock = RequestContext::Clock;

  // Addresses and sends `request`. The call also ends at `limit`, and is then Unavailable. It takes
  // an idle line, unless it is to be waited for `beside` another call.
  Exchange(RequestContext& context, const Callee& callee, internode::Request& request,
           Clock::time_point limit, const Exchange* beside = nullptr);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  // Its line is kept only if the calls beside it have been destroyed.
  ~Exchange();

  // Handles one event of this call, which has not ended, or of one beside it. Returns false if none
  // came by `until`.
  bool Step(Clock::time_point until = Clock::time_point::max());
  void Cancel();

  // The replies that have arrived and have not been taken.
  size_t replies() const;
  internode::Reply TakeReply();

  bool ended() const;
  // Once it has ended: whether the outcome is the callee's own.
  bool answered() const;
  // Once it has ended, and first before its last reply is taken. A call that broke is Unavailable,
  // unless the request has ended.
  const Status& outcome();

 private:
  RequestContext& context_;
  NodeConnection& connection_;
  const Clock::time_point deadline_;
  std::unique_ptr<Line> line_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;
  bool late_ = false;
  std::optional<Status> outcome_;
};

}  // namespace hopgraph
