#include "txn/group_writer.h"

#include <absl/container/inlined_vector.h>

#include <chrono>

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr size_t kGroupBytes = 4 << 20;
constexpr auto kWaitForTrimming = 10s;

}  // namespace

Status GroupWriter::Write(const Options& options, Add add) {
  std::unique_lock lock(mutex_);
  HG_RETURN_IF_ERROR(AwaitRoom(options, lock));
  Writer writer{options, add};
  queue_.push_back(&writer);
  queued_bytes_ += options.bytes;
  writer.turn.wait(lock, [&] { return writer.done || queue_.front() == &writer; });
  if (!writer.done) Lead(lock);
  return writer.status;
}

Status GroupWriter::AwaitRoom(const Options& options, std::unique_lock<std::mutex>& lock) {
  if (options.context == nullptr) return health_;
  const auto give_up = RequestContext::Clock::now() + kWaitForTrimming;
  while (health_.ok() && queued_bytes_ + options.bytes > log_.Room()) {
    HG_RETURN_IF_ERROR(options.context->Check());
    if (RequestContext::Clock::now() > give_up) {
      return ResourceExhausted(
          "the log has room for {} bytes and this write needs {}; the log is trimmed only past "
          "what every storage node has applied, so see whether one is down",
          log_.Room(), options.bytes);
    }
    drained_.wait_for(lock, 20ms);
  }
  return health_;
}

void GroupWriter::Lead(std::unique_lock<std::mutex>& lock) {
  absl::InlinedVector<Writer*, 32> members;
  size_t bytes = 0;
  for (Writer* writer : queue_) {
    const bool apart = writer->options.alone || queue_.front()->options.alone;
    if (!members.empty() && (apart || bytes + writer->options.bytes > kGroupBytes)) break;
    members.push_back(writer);
    bytes += writer->options.bytes;
  }

  Status outcome = health_;
  if (outcome.ok()) {
    lock.unlock();
    std::string group;
    group.reserve(bytes);
    for (Writer* writer : members) {
      if (writer->options.context != nullptr) writer->status = writer->options.context->Check();
      if (writer->status.ok()) writer->status = writer->add(group);
    }
    if (!group.empty()) outcome = AppendAndApply(group);
    lock.lock();
    if (!outcome.ok()) health_.Update(Unavailable("writing has stopped: {}", Message(outcome)));
  }

  queued_bytes_ -= bytes;
  for (Writer* writer : members) {
    queue_.pop_front();
    writer->status.Update(outcome);
    writer->done = true;
    writer->turn.notify_one();
  }
  if (queue_.empty()) {
    drained_.notify_all();
  } else {
    queue_.front()->turn.notify_one();
  }
}

Status GroupWriter::AppendAndApply(std::string_view group) {
  HG_ASSIGN_OR_RETURN(const LogPosition end, log_.Append(group));
  if (const Status applied = replica_.Apply(end, group); !applied.ok()) {
    return UnknownOutcome("the write is in the log but cannot be read yet: {}", Message(applied));
  }
  return OkStatus();
}

void GroupWriter::Stop(const Status& reason) {
  std::unique_lock lock(mutex_);
  health_.Update(Unavailable("{}", Message(reason)));
  drained_.wait(lock, [&] { return queue_.empty(); });
}

Status GroupWriter::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

}  // namespace hopgraph
