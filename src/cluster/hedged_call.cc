#include "cluster/hedged_call.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "base/clock.h"
#include "cluster/exchange.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

// Each reply of a hop but the last has at least 64 KiB.
constexpr size_t kHeldReplies = 4;
constexpr auto kLongestPingInterval = 100ms;
// When the next node has been slow too, as under overload, asking it as well would make that worse.
constexpr auto kPatienceAmongTheSlow = 200ms;

// Whether another replica may not have this fault: it may be up, sound, or have an older snapshot.
bool IsFaultOfNode(const Status& status) {
  return absl::IsUnavailable(status) || absl::IsDataLoss(status) || absl::IsInternal(status) ||
         absl::IsFailedPrecondition(status);
}

}  // namespace

struct HedgedCall::Attempt {
  Attempt(HedgedCall& call, const Callee& to, const Exchange* beside)
      : callee(to),
        exchange(call.context_, to, call.request_, call.options_.limit, beside),
        on_cancel(call.cancel_.get_token(), [this] { exchange.Cancel(); }),
        check_at(started + call.options_.patience) {}

  const Callee& callee;
  Exchange exchange;
  const std::stop_callback<std::function<void()>> on_cancel;
  bool failed = false;
  bool unconnected = false;  // It was given up for that.

  const Clock::time_point started = Clock::now();
  Clock::time_point check_at;
  std::optional<Exchange> ping;  // The one that has not been answered.
};

HedgedCall::HedgedCall(RequestContext& context, std::vector<Callee> callees,
                       internode::Request& request, const HedgeOptions& options)
    : context_(context),
      callees_(std::move(callees)),
      request_(request),
      options_(options),
      counts_tries_(!request.has_hop()) {
  if (!callees_.empty()) Start(callees_[0]);
}

HedgedCall::~HedgedCall() = default;

bool HedgedCall::Read(internode::Reply& reply) {
  if (ended_) return false;
  if (!winner_) outcome_ = Decide();
  if (winner_) {
    Exchange& exchange = winner_->exchange;
    while (!exchange.ended() && (exchange.replies() == 0 || exchange.answered())) exchange.Step();
    if (exchange.ended()) outcome_ = OutcomeOf(*winner_);
    if (outcome_.ok()) reply = exchange.TakeReply();
  }
  ended_ = !outcome_.ok() || reply.has_outcome();
  if (ended_) winner_.reset();  // What is done with the last reply may need the line.
  return outcome_.ok();
}

Status HedgedCall::Decide() {
  if (callees_.empty()) return Unavailable("no storage node is known to hold the data");
  const Clock::time_point give_up = std::min(Clock::now() + options_.persistence, options_.limit);
  while (true) {
    Status status = AskEach();
    attempts_.clear();
    if (!absl::IsUnavailable(status) || Clock::now() >= give_up) return status;
    Pause(cancel_.get_token(), 50ms);
  }
}

Status HedgedCall::AskEach() {
  const size_t held = callees_.size() > 1 ? kHeldReplies : 1;
  const auto has_news = [&](const std::unique_ptr<Attempt>& attempt) {
    const Exchange& exchange = attempt->exchange;
    return !attempt->failed &&
           (exchange.ended() || (exchange.replies() >= held && !exchange.answered()));
  };
  Status failure;
  for (size_t failed = 0; failed < callees_.size();) {
    const auto found = std::ranges::find_if(attempts_, has_news);
    if (found == attempts_.end()) {
      const bool more = attempts_.size() < callees_.size();
      if (attempts_.empty() || (more && attempts_.back()->failed) || Wait()) {
        Start(callees_[attempts_.size()]);
      }
      continue;
    }
    Attempt& attempt = **found;
    Status status = attempt.exchange.ended() ? OutcomeOf(attempt) : OkStatus();
    attempt.ping.reset();
    if (status.ok()) winner_ = std::move(*found);
    if (!IsFaultOfNode(status)) return status;
    attempt.callee.connection->Shun();
    attempt.failed = true;
    ++failed;
    if (failure.ok() || absl::IsUnavailable(failure)) failure = std::move(status);
  }
  return failure;
}

void HedgedCall::Start(const Callee& callee) {
  if (std::exchange(counts_tries_, true)) context_.CountCalls();
  const Exchange* beside = attempts_.empty() ? nullptr : &attempts_[0]->exchange;
  attempts_.push_back(std::make_unique<Attempt>(*this, callee, beside));
}

bool HedgedCall::Wait() {
  const bool more = attempts_.size() < callees_.size();
  Attempt& newest = *attempts_.back();
  Attempt& open = **std::ranges::find(attempts_, false, &Attempt::failed);
  if (open.exchange.Step(more ? newest.check_at : Clock::now() + kLongestPingInterval)) {
    if (newest.ping && newest.ping->ended() && newest.ping->outcome().ok()) {
      newest.ping.reset();
      const Clock::duration age = Clock::now() - newest.started;
      newest.check_at = Clock::now() + std::min<Clock::duration>(age, kLongestPingInterval);
    }
    return false;
  }
  for (const auto& attempt : attempts_) {
    if (attempt->failed || Clock::now() < attempt->started + kConnectPatience) continue;
    attempt->unconnected = !attempt->callee.connection->connected();
    if (attempt->unconnected) attempt->exchange.Cancel();
  }
  return more && IsOverdue(newest, callees_[attempts_.size()]);
}

bool HedgedCall::IsOverdue(Attempt& attempt, const Callee& next) {
  if (Clock::now() < attempt.check_at) return false;
  if (attempt.ping) {
    attempt.callee.connection->Shun();
    return true;
  }
  internode::Request ping;
  *ping.mutable_header() = request_.header();
  ping.set_ping(true);
  attempt.ping.emplace(context_, attempt.callee, ping, options_.limit, &attempt.exchange);
  const Clock::duration least = next.connection->shunned() ? kPatienceAmongTheSlow : 0ms;
  attempt.check_at = Clock::now() + std::max(options_.patience, least);
  return false;
}

Status HedgedCall::OutcomeOf(Attempt& attempt) {
  const Status& status = attempt.exchange.outcome();
  if (attempt.exchange.answered()) return attempt.callee.Blame(status);
  if (cancel_.stop_requested()) return Cancelled("the call was cancelled");
  return attempt.callee.Blame(attempt.unconnected ? Unavailable("cannot connect") : status);
}

StatusOr<internode::Reply> AskAny(RequestContext& context, std::vector<Callee> callees,
                                  internode::Request& request, const HedgeOptions& options) {
  HedgedCall call(context, std::move(callees), request, options);
  internode::Reply reply;
  if (!call.Read(reply)) return call.outcome();
  return reply;
}

}  // namespace hopgraph
