// The caller's end of a hop.
#include <algorithm>
#include <thread>

#include "exec/chain.h"
#include "exec/hop_frames.h"

namespace hopgraph {
namespace {

// Input that fits one message is sent at Finish, and the same thread reads the reply. More input
// starts the call early, with a thread that reads the reply meanwhile, so that neither end buffers.
class RemoteHopStage final : public Stage {
 public:
  RemoteHopStage(const Hop& hop, const StageSetup& setup)
      : setup_(setup), runtime_(setup.site.runtime), hop_(hop) {
    if (runtime_.profile != nullptr) metrics_ = &(*runtime_.profile)[setup.step.id];
  }

  ~RemoteHopStage() override {
    if (!reader_.joinable()) return;
    call_->Cancel();
    reader_.join();
  }

  Status Push(const Batch& batch) override {
    std::string frame;
    PutBatchFrame(batch, frame);
    return PushPacked(frame);
  }

  // `frames` hold at least one batch, and nothing else.
  Status PushPacked(std::string_view frames) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return outcome_->ok() ? Enough() : *outcome_;
    if (!call_ && message_.empty()) Open();
    message_ += frames;
    if (message_.size() < kHopMessageBytes) return OkStatus();
    HG_ASSIGN_OR_RETURN(const bool sent, Send(/*last=*/false));
    if (!reader_.joinable()) reader_ = std::thread([this] { Receive(); });
    if (sent) return OkStatus();
    // The other end has stopped: it failed, or a limit there or after this stage was reached.
    HG_RETURN_IF_ERROR(Close());
    satisfied_ = true;
    return Enough();
  }

  Status Dispatch() override {
    if (outcome_ || std::exchange(dispatched_, true)) return OkStatus();
    if (!call_ && message_.empty()) {
      // No row came. Only an aggregate makes something of none.
      if (!FragmentHas<Group>()) return OkStatus();
      Open();
    }
    return Send(/*last=*/true).status();
  }

  Status Finish() override {
    if (outcome_) return *outcome_;
    HG_RETURN_IF_ERROR(Dispatch());
    if (!call_) return OkStatus();
    if (!reader_.joinable()) Receive();
    return Close();
  }

  bool streams() const override { return false; }
  bool satisfied() const override { return satisfied_; }

 private:
  template <class Action>
  bool FragmentHas() const {
    return std::ranges::any_of(hop_.fragment.steps, [](const Step& step) {
      return std::holds_alternative<Action>(step.action);
    });
  }

  void Open() { PutOpening(hop_.fragment, setup_.site.parallel, metrics_ != nullptr, message_); }

  StatusOr<bool> Send(bool last) {
    if (!call_) {
      HG_ASSIGN_OR_RETURN(call_, runtime_.data->StartHop(hop_.server, hop_.predicates));
      runtime_.request().CountHop();
      if (metrics_ != nullptr) ++metrics_->calls;
    }
    if (metrics_ != nullptr) metrics_->bytes_sent += message_.size();
    return call_->Write(std::exchange(message_, {}), last);
  }

  void Receive() {
    // What goes straight on to another hop need not be unpacked.
    auto* const next_hop = dynamic_cast<RemoteHopStage*>(&setup_.next);
    Site site = setup_.site;
    site.parallel = site.parallel && !FragmentHas<TopSort>();  // Its rows must stay in order.
    std::string message;
    while (received_.ok() && call_->Read(message)) {
      if (metrics_ != nullptr) metrics_->bytes_received += message.size();
      if (message.empty()) continue;
      ByteReader in(message);
      received_ = next_hop != nullptr && runtime_.profile == nullptr
                      ? next_hop->PushPacked(message)
                      : PushFrames(in, site, setup_.next);
    }
    if (!received_.ok()) call_->Cancel();
  }

  Status Close() {
    if (reader_.joinable()) reader_.join();
    outcome_ = received_.ok() ? call_->Finish() : received_;
    return *outcome_;
  }

  const StageSetup setup_;
  const Runtime& runtime_;
  const Hop& hop_;
  StepMetrics* metrics_ = nullptr;
  std::mutex mutex_;  // Serialises Push.
  std::string message_;
  std::unique_ptr<HopCall> call_;
  bool dispatched_ = false;
  std::thread reader_;
  Status received_;  // Belongs to reader_ while that runs.
  std::optional<Status> outcome_;
  std::atomic<bool> satisfied_ = false;
};

}  // namespace

StageOr MakeStage(const Hop& hop, const StageSetup& setup) {
  DataSource* data = setup.site.runtime.data;
  if (data == nullptr) return Internal("a hop cannot make another");
  Site site = setup.site;
  site.view = data->LocalView(hop.server);
  if (site.view == nullptr) return std::make_unique<RemoteHopStage>(hop, setup);
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Chain> fragment, Chain::Make(hop.fragment, site, setup.next));
  site.runtime.request().CountHop();
  if (site.runtime.profile != nullptr) ++(*site.runtime.profile)[setup.step.id].calls;
  return fragment;  // In this process a hop is its stages, with nothing serialised.
}

}  // namespace hopgraph
