#include "client/connection.h"

#include <algorithm>

#include "channel/dial_tls.h"
#include "formats/lexical.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

using WallClock = std::chrono::system_clock;
using std::chrono::milliseconds;

// How long a server has to connect before the next one is dialled as well.
constexpr milliseconds kHeadStart{500};
constexpr milliseconds kLookAgain{50};
constexpr milliseconds kLongestPause{400};

// Returns early if the channel's state changes. gRPC does its work only while a thread waits in it.
void WatchChannel(grpc::Channel& channel, grpc_connectivity_state state, milliseconds time) {
  channel.WaitForStateChange(state, WallClock::now() + time);
}

}  // namespace

Connection::Connection(const Remote& remote) : remote_(remote) {
  for (const Address& address : remote.addresses) {
    servers_.emplace_back(DialWith(address.ToString(), remote.tls ? &*remote.tls : nullptr));
  }
}

Status Connection::Try(RequestContext& context, const Stakes& stakes,
                       absl::FunctionRef<Status(Stub&)> attempt) {
  HG_RETURN_IF_ERROR(context.Check());
  if (stakes.may_write) NoticeHangUp();
  std::optional<Clock::time_point> give_up;
  std::vector<bool> tried(servers_.size());
  milliseconds pause = kLookAgain;
  for (Status refusal;;) {
    const StatusOr<size_t> chosen = Choose(context, tried);
    if (chosen.ok()) {
      current_ = *chosen;
      refusal = attempt(servers_[*chosen].stub);
      last_answer_ = Clock::now();
      if (!absl::IsUnavailable(refusal) || !stakes.repeatable) return refusal;
      tried[*chosen] = true;
      continue;
    }
    refusal.Update(NoneAnswers());
    if (!absl::IsUnavailable(chosen.status())) {
      return {chosen.status().code(),
              fmt::format("{}: {}", Message(chosen.status()), Message(refusal))};
    }
    if (!give_up) give_up = Clock::now() + remote_.patience;
    if (Clock::now() >= *give_up) return refusal;
    grpc::Channel& channel = *servers_[current_].channel;
    WatchChannel(channel, channel.GetState(true), pause);
    pause = std::min(2 * pause, kLongestPause);
    tried.assign(servers_.size(), false);
  }
}

StatusOr<Connection::Stub*> Connection::Reach(RequestContext& context) {
  Stub* reached = nullptr;
  HG_RETURN_IF_ERROR(Try(context, {.may_write = true}, [&](Stub& stub) {
    reached = &stub;
    return OkStatus();
  }));
  return reached;
}

const std::shared_ptr<grpc::Channel>& Connection::ChannelOf(const Stub& stub) const {
  return std::ranges::find(servers_, &stub, [](const Server& each) { return &each.stub; })->channel;
}

StatusOr<size_t> Connection::Choose(RequestContext& context, const std::vector<bool>& tried) {
  const Clock::time_point start = Clock::now();
  while (true) {
    HG_RETURN_IF_ERROR(context.Check());
    grpc::Channel* awaited = nullptr;
    grpc_connectivity_state awaited_state = GRPC_CHANNEL_IDLE;
    Clock::time_point turn = start;
    const size_t first = current_;
    for (size_t step = 0; step < servers_.size() && Clock::now() >= turn; ++step) {
      const size_t index = (first + step) % servers_.size();
      if (tried[index]) continue;
      const grpc_connectivity_state state = servers_[index].channel->GetState(true);
      if (state == GRPC_CHANNEL_READY) return index;
      if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) continue;
      awaited = servers_[index].channel.get();
      awaited_state = state;
      turn += kHeadStart;
    }
    if (awaited == nullptr || Clock::now() > start + limits::kConnectTime) return NoneAnswers();
    WatchChannel(*awaited, awaited_state, kLookAgain);
  }
}

Status Connection::NoneAnswers() const {
  std::string addresses;
  for (const Address& address : remote_.addresses) {
    addresses.append(addresses.empty() ? "" : ", ").append(address.ToString());
  }
  return Unavailable("no server answers gRPC at {} {}", addresses,
                     remote_.tls ? "under TLS with these certificates" : "without TLS");
}

// An idle channel looks connected for seconds after its server has gone, and a write that was sent
// on it would have an unknown outcome.
void Connection::NoticeHangUp() {
  if (Clock::now() - last_answer_.load() < kLookAgain) return;
  WatchChannel(*servers_[current_].channel, GRPC_CHANNEL_READY, milliseconds(1));
}

Call::Call(RequestContext& context, const Connection& connection)
    : on_cancel_(context.stop_token(), [this] { call_.TryCancel(); }) {
  if (const std::string& credentials = connection.remote().authorization; !credentials.empty()) {
    call_.AddMetadata("authorization", credentials);
  }
  if (context.deadline() != RequestContext::Clock::time_point::max()) {
    call_.set_deadline(WallClock::now() + (context.deadline() - RequestContext::Clock::now()));
  }
}

Status Call::Outcome(const grpc::Status& status, bool may_have_written) const {
  if (status.ok()) return OkStatus();
  Status error(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (call_.GetServerTrailingMetadata().contains(kVerdictTrailer)) return error;
  if (!may_have_written) return WithContext(error, "the call to the server failed");
  return UnknownOutcome("the call to the server failed ({}); any write may have taken effect",
                        status.error_message());
}

void CountCalls(const v1::Summary& summary, RequestContext& context) {
  for (uint64_t hop = 0; hop < summary.hop_calls(); ++hop) context.CountHop();
  context.CountCalls(summary.total_calls() - summary.hop_calls());
}

Status CheckUtf8(std::string_view request) {
  const size_t at = FindInvalidUtf8(request);
  if (at == std::string_view::npos) return OkStatus();
  return InvalidArgument("the request is not UTF-8 at byte {}", at + 1);
}

}  // namespace hopgraph
