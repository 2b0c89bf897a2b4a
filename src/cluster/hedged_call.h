// One read that any of several nodes can answer. For this folder's .cc files only.
#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "cluster/rpc.h"

namespace hopgraph {

struct HedgeOptions {
  using Clock = RequestContext::Clock;

  // How long a node may be silent before it is pinged, and again before the next is asked as well.
  Clock::duration patience = std::chrono::milliseconds(2);
  // How long to go on asking while every node is unavailable.
  Clock::duration persistence = kConnectPatience;
  Clock::time_point limit = Clock::time_point::max();  // As in Exchange.
};

// Asks the first node. If that fails, or is silent and does not answer a ping either, asks the next
// as well, and takes whichever answers first. A node that is merely busy with a long call answers
// its pings, so long calls are not made twice. It all runs on the caller's thread.
class HedgedCall {
 public:
  // `request` must outlive the call, which addresses it. All tries but a hop's first are counted.
  HedgedCall(RequestContext& context, std::vector<Callee> callees, internode::Request& request,
             const HedgeOptions& options);
  HedgedCall(const HedgedCall&) = delete;
  HedgedCall& operator=(const HedgedCall&) = delete;
  ~HedgedCall();

  // Gives the next reply, or false at the end. Where another node could take over, the first few
  // are held back, so that only a long answer can fail after some of it was read.
  bool Read(internode::Reply& reply);
  // After Read has returned false.
  const Status& outcome() const { return outcome_; }
  // Thread-safe.
  void Cancel() { cancel_.request_stop(); }

 private:
  using Clock = RequestContext::Clock;
  struct Attempt;

  // Sets the winner, or says why there is none.
  Status Decide();
  // One round, in which each node is asked once at most.
  Status AskEach();
  void Start(const Callee& callee);
  // Waits a while for any attempt to advance. Returns whether the next node should be asked.
  bool Wait();
  // Pings the newest attempt when that is due. Returns whether the next node should be asked.
  bool IsOverdue(Attempt& attempt, const Callee& next);
  Status OutcomeOf(Attempt& attempt);

  RequestContext& context_;
  const std::vector<Callee> callees_;
  internode::Request& request_;
  const HedgeOptions options_;
  std::stop_source cancel_;
  bool counts_tries_;
  std::vector<std::unique_ptr<Attempt>> attempts_;  // Of this round.
  std::unique_ptr<Attempt> winner_;
  bool ended_ = false;
  Status outcome_;
};

// For a call that has one reply.
StatusOr<internode::Reply> AskAny(RequestContext& context, std::vector<Callee> callees,
                                  internode::Request& request, const HedgeOptions& options = {});

}  // namespace hopgraph
