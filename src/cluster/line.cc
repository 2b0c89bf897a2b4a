#include "cluster/line.h"

#include <grpcpp/channel.h>

#include "channel/message_size.h"
#include "cluster/rpc.h"

namespace hopgraph {
namespace {

// It must be empty when it is destroyed.
class EventQueue final : public grpc::CompletionQueue {
 public:
  ~EventQueue() override { Shutdown(); }
};

}  // namespace

gpr_timespec GrpcTime(Line::Clock::time_point time) {
  if (time == Line::Clock::time_point::max()) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds left = time - Line::Clock::now();
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
}

Line::Line(const std::shared_ptr<grpc::Channel>& channel, const Line* beside)
    : queue_(beside != nullptr ? beside->queue_ : std::make_shared<EventQueue>()) {
  // Corked, the start goes out with the first write and has no event of its own.
  context_.set_initial_metadata_corked(true);
  stream_ = internode::Storage::Stub(channel).AsyncLine(&context_, queue_.get(), nullptr);
}

Line::~Line() {
  if (!finished_) Cancel();
  while (writing_ || reading_ || finishing_) Step(Clock::time_point::max());
}

void Line::Send(const internode::Request& request) {
  answered_ = false;
  replies_.clear();
  if (const Status fits = CheckMessageSize("a call to a node", request.ByteSizeLong());
      !fits.ok()) {
    SetOutcome(fits, *replies_.emplace_back().mutable_outcome());
    answered_ = spent_ = true;
    return;
  }
  writing_ = true;
  stream_->Write(request, &written_);
  StartRead();
}

bool Line::Step(Clock::time_point until) {
  void* tag = nullptr;
  bool ok = false;
  if (queue_->AsyncNext(&tag, &ok, GrpcTime(until)) != grpc::CompletionQueue::GOT_EVENT) {
    return false;
  }
  const Event& event = *static_cast<Event*>(tag);
  (event.line->*event.handle)(ok);
  return true;
}

void Line::Cancel() {
  spent_ = true;
  context_.TryCancel();
}

bool Line::reusable() const { return answered_ && !writing_ && !spent_ && queue_.use_count() == 1; }

std::string Line::fault() const {
  return status_.ok() ? "it closed the connection" : status_.error_message();
}

void Line::StartRead() {
  reading_ = true;
  stream_->Read(&incoming_, &read_);
}

// If the write has failed, so will the read.
void Line::OnWritten(bool /*ok*/) {
  writing_ = false;
  FinishIfClosed();
}

void Line::OnRead(bool ok) {
  reading_ = false;
  if (!ok) return FinishIfClosed();
  answered_ = incoming_.has_outcome();
  if (incoming_.outcome().hangs_up()) spent_ = true;
  replies_.emplace_back().Swap(&incoming_);
  // To read on would send a window update of its own, which now goes with the next call.
  if (!answered_) StartRead();
}

void Line::FinishIfClosed() {
  if (reading_ || writing_ || answered_) return;
  finishing_ = true;
  stream_->Finish(&status_, &closed_);
}

void Line::OnFinished(bool /*ok*/) {
  finishing_ = false;
  finished_ = true;
}

}  // namespace hopgraph
