#include "server/event_loop.h"

#include <grpcpp/completion_queue.h>

#include <utility>

namespace hopgraph {

EventLoop::EventLoop(grpc::CompletionQueue& queue) : queue_(queue) {
  const std::lock_guard lock(mutex_);
  HG_CHECK(RelieveLocked().ok());
  HG_CHECK(threads_.Start([this] { Supervise(); }).ok());
}

EventLoop::~EventLoop() { queue_.Shutdown(); }

Status EventLoop::HandOver() {
  const std::lock_guard lock(mutex_);
  return on_duty_ == std::this_thread::get_id() ? RelieveLocked() : OkStatus();
}

Status EventLoop::RelieveLocked() {
  if (resting_ == 0) HG_RETURN_IF_ERROR(threads_.Start([this] { Work(); }));
  on_duty_ = {};
  handling_ = false;
  vacancy_.notify_one();
  return OkStatus();
}

void EventLoop::Work() {
  constexpr size_t kMostResting = 32;
  const std::thread::id self = std::this_thread::get_id();
  const auto needed = [this] { return drained_ || on_duty_ == std::thread::id(); };
  std::unique_lock lock(mutex_);
  while (on_duty_ == self || needed() || resting_ < kMostResting) {
    if (on_duty_ != self) {
      ++resting_;
      vacancy_.wait(lock, needed);
      --resting_;
      if (drained_) break;
      on_duty_ = self;
    }
    handling_ = false;
    lock.unlock();
    void* tag = nullptr;
    bool ok = false;
    const bool open = queue_.Next(&tag, &ok);
    lock.lock();
    if (!open) {
      drained_ = true;
      vacancy_.notify_all();
      work_began_.notify_one();
      break;
    }
    handling_ = true;
    ++events_;
    if (!std::exchange(supervised_, true)) work_began_.notify_one();
    lock.unlock();
    Event (*static_cast<Event*>(tag))(ok);
    lock.lock();
  }
}

void EventLoop::Supervise() {
  constexpr std::chrono::milliseconds kTick{2};
  std::unique_lock lock(mutex_);
  while (!drained_) {
    work_began_.wait(lock, [this] { return supervised_ || drained_; });
    const uint64_t before = events_;
    work_began_.wait_for(lock, kTick, [this] { return drained_; });
    if (events_ != before) continue;
    if (handling_) {
      RelieveLocked().IgnoreError();  // The next tick tries again.
    } else {
      supervised_ = false;
    }
  }
}

}  // namespace hopgraph
