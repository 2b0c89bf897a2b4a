#include "server/read_streams.h"

#include <grpcpp/server_builder.h>

#include <atomic>

namespace hopgraph {

// It is a subscription, so an idle one takes no request's room and delays no shutdown. The thread
// that accepts it sleeps in that subscription, while the loop's threads answer its messages. Each
// of those is a request, with its own deadline and the rights of its moment. It deletes itself.
class ReadStreams::Stream {
 public:
  explicit Stream(ReadStreams& owner)
      : owner_(owner), reply_memory_(owner.calls_.gate().budget()) {}

  void Accept() {
    call_.AsyncNotifyWhenDone(&on_done_);
    grpc::ServerCompletionQueue* queue = owner_.queue_.get();
    owner_.service_.RequestReadStream(&call_, &stream_, queue, queue, &on_accepted_);
  }

 private:
  using Event = EventLoop::Event;
  using Clock = Patience::Clock;

  void Run() {
    owner_.AwaitStream();
    grpc::Status ended = Verdict(call_, owner_.loop_->HandOver());
    if (ended.ok()) {
      ended = Handle(Seconds::zero(), [this](Visit& own) {
        own.Describe("ReadStream");
        return own.Subscribe([&] { return Converse(own); });
      });
    }
    stream_.Finish(last_.ok() ? ended : last_, &on_finished_);
  }

  Status Converse(Visit& own) {
    own_ = &own;
    Exchange(nullptr);
    std::unique_lock lock(mutex_);
    concluded_.wait(lock, [this] { return outcome_.has_value(); });
    return *outcome_;
  }

  // Sends `reply`, if there is one, and takes the next request. Another thread may go on from
  // there before this returns.
  void Exchange(const objects::v1::ReadReply* reply) {
    // Requests are too small to earn back the pauses between them.
    own_->patience().Renew(owner_.calls_.gate().client_timeout());
    own_->patience().BeginWait();
    pending_ = reply == nullptr ? 1 : 2;
    if (reply != nullptr) stream_.Write(*reply, &on_written_);
    stream_.Read(&request_, &on_read_);
  }

  void Advance(bool ok) {
    constexpr std::chrono::microseconds kQuick{50};
    constexpr int kFewReads = 16;
    if (!ok) closed_ = true;
    if (--pending_ > 0) return;
    own_->patience().EndWait();
    if (closed_) return Conclude(OkStatus());
    if (Status wanted = own_->context().Check(); !wanted.ok()) return Conclude(std::move(wanted));
    if (was_slow_ || request_.reads_size() > kFewReads) owner_.loop_->HandOver().IgnoreError();
    const Clock::time_point start = Clock::now();
    objects::v1::ReadReply reply;
    last_ = Handle(owner_.calls_.query_timeout(), [&](Visit& visit) {
      return owner_.answer_(visit, request_, reply, reply_memory_);
    });
    was_slow_ = Clock::now() - start > kQuick;
    return last_.ok() ? Exchange(&reply) : Conclude(OkStatus());
  }

  grpc::Status Handle(Seconds timeout, absl::FunctionRef<Status(Visit&)> body) {
    return owner_.calls_.Handle(call_, Role::kUser, timeout, body, &done_);
  }

  void Conclude(Status outcome) {
    const std::lock_guard lock(mutex_);
    outcome_ = std::move(outcome);
    concluded_.notify_one();
  }

  void Release() {
    if (--holders_ == 0) Delete();
  }

  void Delete() {
    ReadStreams& owner = owner_;
    delete this;
    const std::lock_guard lock(owner.mutex_);
    --owner.streams_;
    owner.stream_ended_.notify_all();
  }

  ReadStreams& owner_;
  grpc::ServerContext call_;
  grpc::ServerAsyncReaderWriter<objects::v1::ReadReply, objects::v1::ReadRequest> stream_{&call_};
  Visit* own_ = nullptr;
  objects::v1::ReadRequest request_;
  Reservation reply_memory_;
  grpc::Status last_;  // Of the last request.
  bool was_slow_ = true;
  std::atomic<int> pending_ = 0;  // Of the write and the read.
  std::atomic<bool> closed_ = false;
  std::atomic<bool> done_ = false;
  std::atomic<int> holders_ = 2;  // on_finished_ and on_done_.
  std::mutex mutex_;
  std::condition_variable concluded_;
  std::optional<Status> outcome_;

  // It fails once the server has shut down, and on_done_ then never comes.
  Event on_accepted_ = [this](bool ok) { ok ? Run() : Delete(); };
  Event on_read_ = [this](bool ok) { Advance(ok); };
  Event on_written_ = [this](bool ok) {
    reply_memory_.ForceResize(0);
    Advance(ok);
  };
  Event on_finished_ = [this](bool /*ok*/) { Release(); };
  Event on_done_ = [this](bool /*ok*/) {
    done_ = true;
    Release();
  };
};

ReadStreams::ReadStreams(GrpcCalls& calls, Service& service, Answer answer,
                         grpc::ServerBuilder& builder)
    : calls_(calls),
      service_(service),
      answer_(std::move(answer)),
      // With a frequently polled queue, the synchronous threads would leave all reading to it, and
      // each of their calls would wait for a second thread to wake.
      queue_(builder.AddCompletionQueue(/*is_frequently_polled=*/false)) {}

void ReadStreams::Start() {
  loop_.emplace(*queue_);
  AwaitStream();
}

void ReadStreams::Stop() {
  std::unique_lock lock(mutex_);
  stream_ended_.wait(lock, [this] { return streams_ == 0; });
  lock.unlock();
  loop_.reset();
}

void ReadStreams::AwaitStream() {
  std::unique_lock lock(mutex_);
  ++streams_;
  lock.unlock();
  (new Stream(*this))->Accept();
}

}  // namespace hopgraph
