#include "cluster/line_service.h"

#include <absl/container/flat_hash_set.h>

#include <mutex>
#include <utility>

#include "cluster/cancellation_watch.h"
#include "proto/internode.grpc.pb.h"

namespace hopgraph {
namespace {

using LineStream = grpc::ServerReaderWriter<internode::Reply, internode::Request>;

// Bounds the threads that wait on lines, however many callers there are.
constexpr size_t kMostWaitingLines = 512;

// The last message goes into `last_reply`, so that it travels with the outcome.
class HopPayloads final : public MessageStream {
 public:
  HopPayloads(LineStream& stream, internode::Request& first, internode::Reply& last_reply)
      : stream_(stream), first_(first), last_reply_(last_reply) {}

  bool Read(std::string& message) override {
    internode::Request next;
    const bool is_first = !std::exchange(begun_, true);
    if (!is_first && !(first_.hop().continues() && stream_.Read(&next))) return false;
    message = std::move(*(is_first ? first_ : next).mutable_hop()->mutable_payload());
    return true;
  }

  bool Write(std::string message, bool last) override {
    internode::Reply reply;
    (last ? last_reply_ : reply).set_hop(std::move(message));
    return last || stream_.Write(reply);
  }

 private:
  LineStream& stream_;
  internode::Request& first_;
  internode::Reply& last_reply_;
  bool begun_ = false;
};

RequestContext::Clock::time_point DeadlineOf(const internode::Request& request) {
  if (!request.has_microseconds_left()) return RequestContext::Clock::time_point::max();
  return RequestContext::Clock::now() + std::chrono::microseconds(request.microseconds_left());
}

class GrpcLineService final : public LineService, internode::Storage::Service {
 public:
  GrpcLineService(CallHandler& handler, MemoryBudget& budget)
      : handler_(handler), budget_(budget) {}

  grpc::Service& service() override { return *this; }

  void HangUp() override {
    const std::lock_guard lock(mutex_);
    hanging_up_ = true;
    for (grpc::ServerContext* line : waiting_) line->TryCancel();
  }

  grpc::Status Line(grpc::ServerContext* line, LineStream* stream) override {
    internode::Request request;
    bool called = stream->Read(&request);
    while (called && Serve(*line, *stream, std::exchange(request, {}))) {
      called = AwaitCall(*line, *stream, request);
    }
    return grpc::Status::OK;
  }

 private:
  // Returns whether the line takes another call.
  bool Serve(grpc::ServerContext& line, LineStream& stream, internode::Request request) {
    RequestContext context(budget_, DeadlineOf(request), request.header().space());
    const CancellationWatch::Scope watched(watch_, context, [&] {
      // The call may be blocked on a caller that has frozen.
      if (RequestContext::Clock::now() > context.deadline()) line.TryCancel();
      return line.IsCancelled();
    });
    internode::Reply reply;
    HopPayloads payloads(stream, request, reply);
    const Status status = handler_.Answer(context, request, payloads, reply);
    internode::Outcome& outcome = *reply.mutable_outcome();
    outcome.set_code(static_cast<uint32_t>(status.code()));
    outcome.set_message(std::string(Message(status)));
    outcome.set_calls(context.total_calls());
    outcome.set_hangs_up(request.hop().continues() || !HasRoomToWait());
    return stream.Write(reply) && !outcome.hangs_up();
  }

  bool HasRoomToWait() {
    const std::lock_guard lock(mutex_);
    return !hanging_up_ && waiting_.size() < kMostWaitingLines;
  }

  bool AwaitCall(grpc::ServerContext& line, LineStream& stream, internode::Request& request) {
    std::unique_lock lock(mutex_);
    if (hanging_up_) return false;
    waiting_.insert(&line);
    lock.unlock();
    const bool called = stream.Read(&request);
    lock.lock();
    waiting_.erase(&line);
    return called && !hanging_up_;
  }

  CallHandler& handler_;
  MemoryBudget& budget_;
  CancellationWatch watch_;
  std::mutex mutex_;
  absl::flat_hash_set<grpc::ServerContext*> waiting_;
  bool hanging_up_ = false;
};

}  // namespace

std::unique_ptr<LineService> LineService::Make(CallHandler& handler, MemoryBudget& budget) {
  return std::make_unique<GrpcLineService>(handler, budget);
}

}  // namespace hopgraph
