#include "cluster/hop_calls.h"

#include <grpcpp/channel.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <optional>

#include "channel/message_size.h"
#include "cluster/hedged_call.h"
#include "cluster/line.h"
#include "cluster/pending_wire.h"

namespace hopgraph {
namespace {

// A hop with more input than this streams it to one replica, and is neither hedged nor retried.
constexpr size_t kRepeatableInputBytes = 4 << 20;

// Sends its input while it is answered, on a line of its own that two threads can block on.
class StreamedHop final : public HopCall {
 public:
  // `first` lacks only its payload.
  StreamedHop(RequestContext& context, Callee callee, internode::Request first)
      : context_(context), callee_(std::move(callee)), outgoing_(std::move(first)) {
    AddressTo(callee_, context.deadline(), outgoing_);
    outgoing_.mutable_hop()->set_continues(true);
    call_.set_deadline(GrpcTime(context.deadline()));
    call_.set_initial_metadata_corked(true);
    stream_ = internode::Storage::Stub(callee_.connection->channel()).Line(&call_);
  }
  StreamedHop(const StreamedHop&) = delete;
  StreamedHop& operator=(const StreamedHop&) = delete;
  ~StreamedHop() override {
    if (finished_) return;
    Cancel();
    stream_->Finish();
  }

  bool Read(std::string& message) override {
    if (!stream_->Read(&incoming_)) return false;
    if (incoming_.has_outcome()) outcome_ = ReadOutcome(context_, incoming_.outcome());
    message.swap(*incoming_.mutable_hop());
    return true;
  }

  bool Write(std::string message, bool last) override {
    outgoing_.mutable_hop()->set_payload(std::move(message));
    refusal_.Update(CheckMessageSize("a batch of rows for a node", outgoing_.ByteSizeLong()));
    if (!refusal_.ok()) {
      Cancel();
      return false;
    }
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    const bool written = stream_->Write(outgoing_, options);
    outgoing_.Clear();
    return written;
  }

  void Cancel() override {
    cancelled_ = true;
    call_.TryCancel();
  }

  Status Finish() override {
    finished_ = true;
    const grpc::Status ending = stream_->Finish();
    HG_RETURN_IF_ERROR(refusal_);
    if (outcome_) return callee_.Blame(*outcome_);
    if (cancelled_) return Cancelled("the hop was cancelled");
    return callee_.Blame(BrokenCall(context_, ending.error_message()));
  }

 private:
  RequestContext& context_;
  const Callee callee_;
  grpc::ClientContext call_;
  std::atomic<bool> cancelled_ = false;
  const std::stop_callback<std::function<void()>> on_cancel_{context_.stop_token(),
                                                             [this] { call_.TryCancel(); }};
  std::unique_ptr<grpc::ClientReaderWriter<internode::Request, internode::Reply>> stream_;
  internode::Request outgoing_;
  internode::Reply incoming_;
  std::optional<Status> outcome_;
  Status refusal_;  // Of input that was too large to send.
  bool finished_ = false;
};

// To the first of `callees` that can be reached.
StatusOr<std::unique_ptr<HopCall>> StreamHop(RequestContext& context,
                                             const std::vector<Callee>& callees,
                                             internode::Request first) {
  Status status = Unavailable("no storage node is known to hold the data");
  for (const Callee& callee : callees) {
    const bool last = &callee == &callees.back();
    status = callee.Blame(callee.connection->Await(
        context, last ? kConnectPatience : std::chrono::milliseconds(100)));
    if (status.ok()) return std::make_unique<StreamedHop>(context, callee, std::move(first));
  }
  return status;
}

// Gathers the input into one message, which any replica can be given, or else streams it.
class GatheringHop final : public HopCall {
 public:
  GatheringHop(RequestContext& context, std::vector<Callee> callees, internode::Request first,
               PendingWrites pending)
      : context_(context),
        callees_(std::move(callees)),
        input_(std::move(first)),
        pending_(std::move(pending)) {}

  bool Write(std::string message, bool last) override {
    std::unique_lock lock(mutex_);
    if (!failure_.ok()) return false;
    if (!streamed_) {
      std::string& payload = *input_.mutable_hop()->mutable_payload();
      payload = payload.empty() ? std::move(message) : std::move(payload) + message;
      if (!last && callees_.size() > 1 && payload.size() <= kRepeatableInputBytes) return true;
      started_.notify_all();
      if (last) {
        Ask();
        return true;
      }
      wanted_.set_all(true);  // There is no asking again.
      SetPending();
      message = std::exchange(payload, {});
      StatusOr<std::unique_ptr<HopCall>> call = StreamHop(context_, callees_, std::move(input_));
      failure_ = call.status();
      if (!call.ok()) return false;
      streamed_ = *std::move(call);
    }
    lock.unlock();
    return streamed_->Write(std::move(message), last);
  }

  bool Read(std::string& message) override {
    std::unique_lock lock(mutex_);
    const auto started = [&] { return hedged_ || streamed_ || !failure_.ok(); };
    while (!started()) {
      started_.wait_until(lock, context_.stop_token(), context_.deadline(), started);
      if (!started()) failure_ = context_.Check();
    }
    if (!failure_.ok()) return false;
    lock.unlock();
    if (streamed_) return streamed_->Read(message);
    while (true) {
      if (!hedged_->Read(incoming_)) return false;
      if (!incoming_.has_wanted()) break;
      WantMore(incoming_.wanted(), wanted_);
      context_.CountCalls();
      const std::lock_guard again(mutex_);
      if (!failure_.ok()) return false;
      Ask();
    }
    message.swap(*incoming_.mutable_hop());
    return true;
  }

  void Cancel() override {
    const std::lock_guard lock(mutex_);
    failure_.Update(Cancelled("the hop was cancelled"));
    started_.notify_all();
    if (streamed_) streamed_->Cancel();
    if (hedged_) hedged_->Cancel();
  }

  Status Finish() override {
    if (const std::lock_guard lock(mutex_); !failure_.ok()) return failure_;
    return streamed_ ? streamed_->Finish() : hedged_->outcome();
  }

 private:
  void SetPending() {
    if (pending_.empty()) return;
    *input_.mutable_hop()->mutable_pending() = PackPending(pending_, wanted_);
  }

  void Ask() {
    hedged_.reset();
    SetPending();
    hedged_.emplace(context_, callees_, input_, HedgeOptions{});
  }

  RequestContext& context_;
  const std::vector<Callee> callees_;
  internode::Request input_;
  const PendingWrites pending_;
  internode::WantedLayers wanted_;
  internode::Reply incoming_;

  std::mutex mutex_;  // Guards the setting of what follows. At most one of the calls is made.
  std::condition_variable_any started_;
  std::optional<HedgedCall> hedged_;
  std::unique_ptr<HopCall> streamed_;
  Status failure_;
};

}  // namespace

std::unique_ptr<HopCall> CallHop(RequestContext& context, std::vector<Callee> callees,
                                 internode::Request first, PendingWrites pending) {
  return std::make_unique<GatheringHop>(context, std::move(callees), std::move(first),
                                        std::move(pending));
}

}  // namespace hopgraph
