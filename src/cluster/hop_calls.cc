#include "cluster/hop_calls.h"

#include <atomic>
#include <condition_variable>
#include <optional>

#include "cluster/hedged_call.h"

namespace hopgraph {
namespace {

// A hop with more input than this streams it to one node, and is neither hedged nor retried.
constexpr size_t kRepeatableInputBytes = 4 << 20;

// One stream to one node.
class DirectHop final : public HopCall {
 public:
  // `first` lacks only its payload.
  DirectHop(RequestContext& context, Callee callee, internode::HopMessage first)
      : callee_(std::move(callee)), call_(context), outgoing_(std::move(first)) {
    outgoing_.mutable_header()->set_server_token(callee_.token);
    call_.context()->set_initial_metadata_corked(true);
    stream_ = callee_.connection->stub->Hop(call_.context());
  }
  DirectHop(const DirectHop&) = delete;
  DirectHop& operator=(const DirectHop&) = delete;
  ~DirectHop() override {
    if (finished_) return;
    Cancel();
    stream_->Finish();
  }

  bool Read(std::string& message) override {
    if (!stream_->Read(&incoming_)) return false;
    message.swap(*incoming_.mutable_payload());
    return true;
  }

  bool Write(std::string message, bool last) override {
    outgoing_.set_payload(std::move(message));
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    const bool written = stream_->Write(outgoing_, options);
    outgoing_.Clear();
    return written;
  }

  void Cancel() override {
    cancelled_ = true;
    call_.context()->TryCancel();
  }

  Status Finish() override {
    finished_ = true;
    const Status status = call_.Finish(stream_->Finish());
    if (cancelled_ && !call_.answered()) return Cancelled("the hop was cancelled");
    return callee_.Blame(status);
  }

 private:
  const Callee callee_;
  OutgoingCall call_;
  std::unique_ptr<grpc::ClientReaderWriter<internode::HopMessage, internode::HopMessage>> stream_;
  internode::HopMessage outgoing_;
  internode::HopMessage incoming_;
  std::atomic<bool> cancelled_ = false;
  bool finished_ = false;
};

// To the first of `callees` that can be reached.
StatusOr<std::unique_ptr<HopCall>> CallDirectly(RequestContext& context,
                                                const std::vector<Callee>& callees,
                                                internode::HopMessage first) {
  Status status = Unavailable("no storage node is known to hold the data");
  for (const Callee& callee : callees) {
    const bool last = &callee == &callees.back();
    status = callee.Blame(callee.connection->Await(
        context, last ? kConnectPatience : std::chrono::milliseconds(100)));
    if (status.ok()) return std::make_unique<DirectHop>(context, callee, std::move(first));
  }
  return status;
}

// Gathers the input into one message, which any replica can be given.
class ReplicatedHop final : public HopCall {
 public:
  ReplicatedHop(RequestContext& context, std::vector<Callee> callees, internode::HopMessage first)
      : context_(context), callees_(std::move(callees)), input_(std::move(first)) {}

  bool Write(std::string message, bool last) override {
    std::unique_lock lock(mutex_);
    if (!failure_.ok()) return false;
    if (!direct_) {
      std::string& payload = *input_.mutable_payload();
      payload += message;
      if (!last && payload.size() <= kRepeatableInputBytes) return true;
      started_.notify_all();
      if (last) {
        hedged_.emplace(context_, std::move(callees_), "Hop", input_, *input_.mutable_header(),
                        HedgeOptions{.streams = true});
        return true;
      }
      message = std::exchange(payload, {});
      StatusOr<std::unique_ptr<HopCall>> call = CallDirectly(context_, callees_, std::move(input_));
      failure_ = call.status();
      if (!call.ok()) return false;
      direct_ = *std::move(call);
    }
    lock.unlock();
    return direct_->Write(std::move(message), last);
  }

  bool Read(std::string& message) override {
    std::unique_lock lock(mutex_);
    const auto started = [&] { return hedged_ || direct_ || !failure_.ok(); };
    while (!started()) {
      started_.wait_until(lock, context_.stop_token(), context_.deadline(), started);
      if (!started()) failure_ = context_.Check();
    }
    if (!failure_.ok()) return false;
    lock.unlock();
    if (direct_) return direct_->Read(message);
    if (!hedged_->Read(incoming_)) return false;
    message.swap(*incoming_.mutable_payload());
    return true;
  }

  void Cancel() override {
    const std::lock_guard lock(mutex_);
    failure_.Update(Cancelled("the hop was cancelled"));
    started_.notify_all();
    if (direct_) direct_->Cancel();
    if (hedged_) hedged_->Cancel();
  }

  Status Finish() override {
    if (const std::lock_guard lock(mutex_); !failure_.ok()) return failure_;
    return direct_ ? direct_->Finish() : hedged_->outcome();
  }

 private:
  RequestContext& context_;
  std::vector<Callee> callees_;
  internode::HopMessage input_;
  internode::HopMessage incoming_;

  std::mutex mutex_;  // Guards the setting of what follows. At most one of the calls is made.
  std::condition_variable_any started_;
  std::optional<HedgedCall> hedged_;
  std::unique_ptr<HopCall> direct_;
  Status failure_;
};

}  // namespace

StatusOr<std::unique_ptr<HopCall>> CallHop(RequestContext& context, std::vector<Callee> callees,
                                           internode::HopMessage first) {
  if (callees.size() <= 1) return CallDirectly(context, callees, std::move(first));
  return std::make_unique<ReplicatedHop>(context, std::move(callees), std::move(first));
}

}  // namespace hopgraph
