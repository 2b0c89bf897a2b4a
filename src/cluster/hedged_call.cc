#include "cluster/hedged_call.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "log/dial.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using ProtoTraits = grpc::SerializationTraits<google::protobuf::MessageLite>;

constexpr size_t kHeldReplyBytes = 256 << 10;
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
  enum class Event : uint8_t { kWritten, kRead, kFinished, kPinged };
  struct Tag {
    Attempt* attempt;
    Event event;
  };
  struct Ping {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<internode::Header>> reader;
    internode::Header reply;
    grpc::Status status;
  };

  Attempt(const Callee& to, RequestContext& context, Clock::time_point limit,
          const std::stop_token& cancel)
      : callee(to),
        call(context, limit),
        on_cancel(cancel, [this] { call.context()->TryCancel(); }) {}

  void Cancel() {
    if (!ended) call.context()->TryCancel();
    if (ping) ping->context.TryCancel();
  }

  const Callee& callee;
  OutgoingCall call;
  std::stop_callback<std::function<void()>> on_cancel;
  Tag written{this, Event::kWritten};
  Tag read{this, Event::kRead};
  Tag finished{this, Event::kFinished};
  Tag pinged{this, Event::kPinged};
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> unary;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
  int open_directions = 2;
  grpc::ByteBuffer incoming;
  std::deque<grpc::ByteBuffer> replies;
  size_t reply_bytes = 0;
  grpc::Status status;
  bool ended = false;
  bool unconnected = false;  // It was given up for that.

  const Clock::time_point started = Clock::now();
  Clock::time_point check_at;
  std::unique_ptr<Ping> ping;  // The one that has not been answered.
};

HedgedCall::HedgedCall(RequestContext& context, std::vector<Callee> callees,
                       std::string_view method, const google::protobuf::MessageLite& request,
                       internode::Header& header, const HedgeOptions& options)
    : context_(context),
      callees_(std::move(callees)),
      method_(fmt::format("/{}/{}", internode::Storage::service_full_name(), method)),
      request_(request),
      header_(header),
      options_(options) {
  if (!callees_.empty()) Start(callees_[0]);
}

HedgedCall::~HedgedCall() {
  for (const auto& attempt : attempts_) attempt->Cancel();
  while (pending_events_ > 0) Step(Clock::time_point::max());
  queue_.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_.Next(&tag, &ok);) {
  }
}

bool HedgedCall::Read(google::protobuf::MessageLite& reply) {
  if (winner_ == nullptr && outcome_.ok()) outcome_ = Decide();
  if (!outcome_.ok()) return false;
  while (winner_->replies.empty() && !winner_->ended) Step(Clock::time_point::max());
  if (winner_->replies.empty()) {
    if (!winner_->status.ok()) outcome_ = OutcomeOf(*winner_);
    return false;
  }
  if (!ProtoTraits::Deserialize(&winner_->replies.front(), &reply).ok()) {
    outcome_ = winner_->callee.Blame(DataLoss("its reply is malformed"));
  }
  winner_->replies.pop_front();
  return outcome_.ok();
}

Status HedgedCall::Decide() {
  if (callees_.empty()) return Unavailable("no storage node is known to hold the data");
  const Clock::time_point give_up = std::min(Clock::now() + options_.persistence, options_.limit);
  for (size_t first = 0;; first = attempts_.size()) {
    Status status = AskEach(first);
    for (const auto& attempt : attempts_) {
      if (attempt.get() != winner_) attempt->Cancel();
    }
    if (!absl::IsUnavailable(status) || Clock::now() >= give_up) return status;
    Pause(cancel_.get_token(), 50ms);
  }
}

Status HedgedCall::AskEach(size_t first) {
  size_t failed = 0;
  Status failure;
  while (failed < callees_.size()) {
    const size_t asked = attempts_.size() - first;
    const bool more = asked < callees_.size();
    if (more && (asked == 0 || attempts_.back()->ended)) {
      Start(callees_[asked]);
      continue;
    }
    Attempt* const attempt =
        Step(more ? attempts_.back()->check_at : Clock::now() + kLongestPingInterval);
    if (attempt == nullptr) {
      if (more && IsOverdue(*attempts_.back(), callees_[asked])) Start(callees_[asked]);
      for (const auto& open : attempts_) {
        if (open->ended || Clock::now() < open->started + kConnectPatience) continue;
        open->unconnected = open->callee.connection->channel->GetState(false) != GRPC_CHANNEL_READY;
        if (open->unconnected) open->Cancel();
      }
      continue;
    }
    if (!attempt->ended && attempt->reply_bytes < kHeldReplyBytes) continue;
    Status status = attempt->ended ? OutcomeOf(*attempt) : OkStatus();
    if (status.ok()) winner_ = attempt;
    if (!IsFaultOfNode(status)) return status;
    attempt->callee.connection->Shun();
    ++failed;
    if (failure.ok() || absl::IsUnavailable(failure)) failure = std::move(status);
  }
  return failure;
}

void HedgedCall::Start(const Callee& callee) {
  if (!options_.streams || !attempts_.empty()) context_.CountCalls();
  Attempt& attempt = *attempts_.emplace_back(
      std::make_unique<Attempt>(callee, context_, options_.limit, cancel_.get_token()));
  attempt.check_at = attempt.started + options_.patience;
  header_.set_server_token(callee.token);
  grpc::ByteBuffer request;
  bool owned = false;
  HG_CHECK(ProtoTraits::Serialize(request_, &request, &owned).ok());

  grpc::GenericStub stub(callee.connection->channel);
  if (!options_.streams) {
    attempt.unary = stub.PrepareUnaryCall(attempt.call.context(), method_, request, &queue_);
    attempt.unary->StartCall();
    attempt.unary->Finish(&attempt.incoming, &attempt.status, &attempt.finished);
    ++pending_events_;
    return;
  }
  // Corked, the start goes out with the write and has no event of its own.
  attempt.call.context()->set_initial_metadata_corked(true);
  attempt.stream = stub.PrepareCall(attempt.call.context(), method_, &queue_);
  attempt.stream->StartCall(nullptr);
  attempt.stream->WriteLast(request, {}, &attempt.written);
  attempt.stream->Read(&attempt.incoming, &attempt.read);
  pending_events_ += 2;
}

HedgedCall::Attempt* HedgedCall::Step(Clock::time_point deadline) {
  void* raw = nullptr;
  bool ok = false;
  if (deadline == Clock::time_point::max()) {
    HG_CHECK(queue_.Next(&raw, &ok));
  } else if (queue_.AsyncNext(&raw, &ok,
                              std::chrono::system_clock::now() + (deadline - Clock::now())) !=
             grpc::CompletionQueue::GOT_EVENT) {
    return nullptr;
  }
  --pending_events_;
  const auto [attempt, event] = *static_cast<Attempt::Tag*>(raw);
  if (event == Attempt::Event::kPinged) {
    if (!attempt->ping->status.ok()) return nullptr;
    attempt->ping.reset();
    const Clock::duration age = Clock::now() - attempt->started;
    attempt->check_at = Clock::now() + std::min<Clock::duration>(age, kLongestPingInterval);
    return nullptr;
  }
  if (event == Attempt::Event::kFinished) {
    attempt->ended = true;
    if (attempt->unary && attempt->status.ok()) {
      attempt->replies.emplace_back().Swap(&attempt->incoming);
    }
  } else if (event == Attempt::Event::kRead && ok) {
    attempt->reply_bytes += attempt->incoming.Length();
    attempt->replies.emplace_back().Swap(&attempt->incoming);
    attempt->stream->Read(&attempt->incoming, &attempt->read);
    ++pending_events_;
  } else if (--attempt->open_directions == 0) {
    attempt->stream->Finish(&attempt->status, &attempt->finished);
    ++pending_events_;
  }
  return attempt;
}

bool HedgedCall::IsOverdue(Attempt& attempt, const Callee& next) {
  if (Clock::now() < attempt.check_at) return false;
  if (attempt.ping) {
    attempt.callee.connection->Shun();
    return true;
  }
  Attempt::Ping& ping = *(attempt.ping = std::make_unique<Attempt::Ping>());
  ping.reader = attempt.callee.connection->stub->AsyncPing(&ping.context, header_, &queue_);
  ping.reader->Finish(&ping.reply, &ping.status, &attempt.pinged);
  ++pending_events_;
  const Clock::duration least = next.connection->shunned() ? kPatienceAmongTheSlow : 0ms;
  attempt.check_at = Clock::now() + std::max(options_.patience, least);
  return false;
}

Status HedgedCall::OutcomeOf(Attempt& attempt) {
  const Status status = attempt.call.Finish(attempt.status);
  if (attempt.call.answered()) return attempt.callee.Blame(status);
  if (cancel_.stop_requested()) return Cancelled("the call was cancelled");
  return attempt.callee.Blame(attempt.unconnected ? Unavailable("cannot connect") : status);
}

Status AskAny(RequestContext& context, std::vector<Callee> callees, std::string_view method,
              const google::protobuf::MessageLite& request, internode::Header& header,
              google::protobuf::MessageLite& reply, const HedgeOptions& options) {
  HedgedCall call(context, std::move(callees), method, request, header, options);
  call.Read(reply);
  return call.outcome();
}

}  // namespace hopgraph
