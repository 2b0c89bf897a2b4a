#include "cluster/line_service.h"

#include <grpcpp/server_builder.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "base/child_context.h"
#include "channel/message_size.h"
#include "cluster/call_threads.h"
#include "cluster/rpc.h"
#include "proto/internode.grpc.pb.h"

namespace hopgraph {
namespace {

using Event = CallThreads::Event;
using LineStream = grpc::ServerAsyncReaderWriter<internode::Reply, internode::Request>;

// The last message goes into `last_reply`, so that it travels with the outcome.
class HopPayloads final : public MessageStream {
 public:
  HopPayloads(const RequestContext& context, grpc::ServerContext& line, LineStream& stream,
              internode::Request& first, internode::Reply& last_reply)
      : context_(context), line_(line), stream_(stream), first_(first), last_reply_(last_reply) {}

  bool Read(std::string& message) override {
    internode::Request next;
    const auto read = [&](Event* event) { stream_.Read(&next, event); };
    const bool is_first = !std::exchange(begun_, true);
    if (!is_first && !(first_.hop().continues() && Await(read))) return false;
    message = std::move(*(is_first ? first_ : next).mutable_hop()->mutable_payload());
    return true;
  }

  bool Write(std::string message, bool last) override {
    refusal_.Update(CheckMessageSize("a batch of rows from a node", message.size()));
    if (!refusal_.ok()) return false;
    internode::Reply reply;
    (last ? last_reply_ : reply).set_hop(std::move(message));
    return last || Await([&](Event* event) { stream_.Write(reply, event); });
  }

  // Why Write has failed, if the line is not the cause.
  const Status& refusal() const { return refusal_; }

 private:
  bool Await(absl::FunctionRef<void(Event*)> start) {
    const auto result = std::make_shared<std::promise<bool>>();
    std::future<bool> ended = result->get_future();
    Event event = [result](bool ok) { result->set_value(ok); };
    start(&event);
    // The caller may have frozen.
    if (ended.wait_until(context_.deadline()) == std::future_status::timeout) line_.TryCancel();
    return ended.get();
  }

  const RequestContext& context_;
  grpc::ServerContext& line_;
  LineStream& stream_;
  internode::Request& first_;
  internode::Reply& last_reply_;
  bool begun_ = false;
  Status refusal_;
};

RequestContext::Clock::time_point DeadlineOf(const internode::Request& request) {
  if (!request.has_microseconds_left()) return RequestContext::Clock::time_point::max();
  return RequestContext::Clock::now() + std::chrono::microseconds(request.microseconds_left());
}

class GrpcLineService final : public LineService {
 public:
  GrpcLineService(CallHandler& handler, MemoryBudget& budget, grpc::ServerBuilder& builder)
      : handler_(handler), budget_(budget), queue_(builder.AddCompletionQueue()) {
    builder.RegisterService(&service_);
  }

  void Start() override {
    threads_.emplace(*queue_);
    AwaitLine();
  }

  void HangUp() override {
    const std::lock_guard lock(mutex_);
    hanging_up_ = true;
    for (ServedLine& line : lines_) line.CancelIfIdle();
  }

  void Stop() override {
    std::unique_lock lock(mutex_);
    line_ended_.wait(lock, [this] { return lines_.empty(); });
    lock.unlock();
    threads_.reset();
  }

 private:
  // It takes one step at a time: accept, then read, answer and write for each call, then finish.
  class ServedLine {
   public:
    explicit ServedLine(GrpcLineService& owner) : owner_(owner) {}

    void Accept(std::list<ServedLine>::iterator position) {
      position_ = position;
      context_.AsyncNotifyWhenDone(&on_done_);
      grpc::ServerCompletionQueue* queue = owner_.queue_.get();
      owner_.service_.RequestLine(&context_, &stream_, queue, queue, Then(&ServedLine::OnAccepted));
    }

    void CancelIfIdle() {
      if (idle_) context_.TryCancel();
    }

   private:
    Event* Then(void (ServedLine::*step)(bool ok)) {
      next_step_ = step;
      return &on_step_;
    }

    void OnAccepted(bool ok) {
      if (!ok) return owner_.Forget(position_);  // The server has shut down.
      owner_.AwaitLine();
      stream_.Read(&request_, Then(&ServedLine::OnCalled));
    }

    void OnCalled(bool ok) {
      idle_ = false;
      if (!ok) return Finish(ok);
      const internode::Reply reply = Answer(std::exchange(request_, {}));
      stream_.Write(
          reply, Then(reply.outcome().hangs_up() ? &ServedLine::Finish : &ServedLine::OnAnswered));
    }

    void OnAnswered(bool ok) {
      idle_ = true;
      if (!ok || owner_.hanging_up_) return Finish(ok);
      stream_.Read(&request_, Then(&ServedLine::OnCalled));
    }

    void Finish(bool /*ok*/) { stream_.Finish(grpc::Status::OK, Then(&ServedLine::Release)); }

    void Release(bool /*ok*/) {
      if (--holders_ == 0) owner_.Forget(position_);
    }

    internode::Reply Answer(internode::Request request) {
      ChildContext context(owner_.budget_, done_.get_token(), DeadlineOf(request),
                           request.header().space());
      internode::Reply reply;
      HopPayloads payloads(context, context_, stream_, request, reply);
      Status status = owner_.threads_->RunBlocking(
          [&] { return owner_.handler_.Answer(context, request, payloads, reply); });
      Status refusal = payloads.refusal();
      refusal.Update(CheckMessageSize("a node's answer", reply.ByteSizeLong()));
      if (!refusal.ok()) {
        reply.Clear();
        status = refusal;
      }
      internode::Outcome& outcome = *reply.mutable_outcome();
      SetOutcome(status, outcome);
      outcome.set_calls(context.total_calls());
      outcome.set_hangs_up(request.hop().continues() || owner_.hanging_up_);
      return reply;
    }

    GrpcLineService& owner_;
    std::list<ServedLine>::iterator position_;
    grpc::ServerContext context_;
    LineStream stream_{&context_};
    internode::Request request_;
    void (ServedLine::*next_step_)(bool ok) = nullptr;
    Event on_step_ = [this](bool ok) { (this->*next_step_)(ok); };
    // Comes once the line has finished or broken, if it was accepted.
    Event on_done_ = [this](bool ok) {
      done_.request_stop();
      Release(ok);
    };
    std::stop_source done_;
    std::atomic<int> holders_ = 2;  // The steps, and on_done_.
    std::atomic<bool> idle_ = false;
  };

  void AwaitLine() {
    std::unique_lock lock(mutex_);
    const auto line = lines_.emplace(lines_.end(), *this);
    lock.unlock();
    line->Accept(line);
  }

  void Forget(std::list<ServedLine>::iterator line) {
    const std::lock_guard lock(mutex_);
    lines_.erase(line);
    line_ended_.notify_all();
  }

  CallHandler& handler_;
  MemoryBudget& budget_;
  internode::Storage::AsyncService service_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::atomic<bool> hanging_up_ = false;
  std::mutex mutex_;
  std::condition_variable line_ended_;
  std::list<ServedLine> lines_;
  std::optional<CallThreads> threads_;
};

}  // namespace

std::unique_ptr<LineService> LineService::Make(CallHandler& handler, MemoryBudget& budget,
                                               grpc::ServerBuilder& builder) {
  return std::make_unique<GrpcLineService>(handler, budget, builder);
}

}  // namespace hopgraph
