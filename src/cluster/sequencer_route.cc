#include "cluster/sequencer_route.h"

#include "base/clock.h"
#include "cluster/hedged_call.h"
#include "log/election.h"
#include "txn/follower_ids.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using internode::Reply;
using internode::SnapshotRequest;

constexpr auto kWaitForSequencer = 15s;
constexpr auto kSequencerPatience = 300ms;
constexpr auto kWatchCallsEvery = 250ms;
constexpr size_t kFollowersAsked = 3;

}  // namespace

StatusOr<Reply> SequencerRoute::Call(RequestContext& context, const Policy& policy,
                                     internode::Request& call) {
  const bool from_any = policy.any_node && catalog_.replicas() > 1;
  const Clock::time_point give_up = Clock::now() + kWaitForSequencer;
  while (true) {
    HG_RETURN_IF_ERROR(context.Check());
    StatusOr<Reply> reply =
        from_any ? SnapshotFromAny(context, call) : Attempt(context, policy, call);
    if (!absl::IsUnavailable(reply.status())) return reply;
    SetAddress({});
    if (!policy.wait || Clock::now() > give_up) return reply;
    Pause(context.stop_token(), 50ms);
  }
}

StatusOr<Reply> SequencerRoute::SnapshotFromAny(RequestContext& context, internode::Request& call) {
  std::unique_lock lock(mutex_);
  const std::string address = last_address_;
  lock.unlock();
  const Callee sequencer{.address = address, .connection = &connections_.To(address)};
  ServerList followers;
  size_t servers = 0;
  for (const CatalogServer& server : catalog_.Servers()) {
    if (server.state == ServerState::kDropped) continue;
    if (server.record.address != address) followers.push_back(server.id);
    if (call.snapshot().action() == SnapshotRequest::BEGIN && ++servers == kServersWithSerials) {
      break;
    }
  }
  std::vector<Callee> callees = connections_.To(catalog_, followers);
  callees.resize(std::min(callees.size(), kFollowersAsked));
  call.mutable_snapshot()->set_from_any_node(true);
  const HedgeOptions options{.persistence = 0s, .limit = Clock::now() + kQuickCallTimeout};
  const bool last =
      sequencer.connection->shunned() && !callees.empty() && !callees[0].connection->shunned();
  callees.insert(last ? callees.end() : callees.begin(), sequencer);
  HG_ASSIGN_OR_RETURN(Reply reply, AskAny(context, std::move(callees), call, options));
  // A follower may be behind on that, so writes ask etcd.
  lock.lock();
  if (!reply.snapshot().sequencer().empty()) last_address_ = reply.snapshot().sequencer();
  if (address_ != last_address_) address_.clear();
  return reply;
}

StatusOr<Reply> SequencerRoute::Attempt(RequestContext& context, const Policy& policy,
                                        internode::Request& call) {
  HG_ASSIGN_OR_RETURN(const std::string address, FindSequencer(context));
  const Callee sequencer{.address = address, .connection = &connections_.To(address)};
  Status status = sequencer.connection->Await(context, kSequencerPatience);
  if (status.ok()) {
    context.CountCalls();
    Exchange exchange(context, sequencer, call,
                      policy.quick ? Clock::now() + kQuickCallTimeout : Clock::time_point::max());
    std::unique_lock lock(mutex_);
    const auto open = calls_.insert(calls_.end(), {address, &exchange, Clock::now()});
    lock.unlock();
    while (!exchange.ended()) exchange.Step();
    lock.lock();
    calls_.erase(open);
    lock.unlock();
    status = exchange.outcome();
    if (status.ok()) return exchange.TakeReply();
    if (policy.commits && !exchange.answered()) {
      SetAddress({});
      return UnknownOutcome(
          "the sequencer at {} did not confirm the commit, which may or may not have taken "
          "effect: {}",
          address, Message(status));
    }
  }
  if (!absl::IsUnavailable(status)) return status;
  return Unavailable("the sequencer at {}: {}", address, Message(status));
}

StatusOr<std::string> SequencerRoute::FindSequencer(RequestContext& context) {
  if (const std::lock_guard lock(mutex_); !address_.empty()) return address_;
  context.CountCalls();
  HG_ASSIGN_OR_RETURN(std::string address, Election::FindSequencer(etcd_));
  SetAddress(address);
  return address;
}

void SequencerRoute::SetAddress(std::string address) {
  const std::lock_guard lock(mutex_);
  if (!address.empty()) last_address_ = address;
  address_ = std::move(address);
}

void SequencerRoute::WatchCalls(const std::stop_token& stop) {
  while (Pause(stop, kWatchCallsEvery)) {
    const Clock::time_point long_ago = Clock::now() - 2 * kWatchCallsEvery;
    std::unique_lock lock(mutex_);
    if (calls_.empty() || calls_.front().started > long_ago) continue;
    lock.unlock();
    const StatusOr<std::string> address = Election::FindSequencer(etcd_);
    if (!address.ok()) continue;
    lock.lock();
    last_address_ = address_ = *address;
    for (const OpenCall& call : calls_) {
      if (call.started <= long_ago && call.address != address_) call.exchange->Cancel();
    }
  }
}

}  // namespace hopgraph
