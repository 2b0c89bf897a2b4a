#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "base/status.h"
#include "cluster/thread_set.h"

namespace grpc {
class CompletionQueue;
}  // namespace grpc

namespace hopgraph {

// Handles the events of a completion queue on one thread at a time, so that a run of quick ones
// wakes no other. A handler that takes long keeps its thread, and another goes on duty.
// Thread-safe.
class EventLoop {
 public:
  // What every tag of the queue points to. It may destroy itself when it is called.
  using Event = std::function<void(bool ok)>;

  explicit EventLoop(grpc::CompletionQueue& queue);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  // Shuts the queue down and drains it.
  ~EventLoop();

  // For a handler that expects to take long. Any other is relieved only after a few milliseconds.
  Status HandOver();

 private:
  Status RelieveLocked();
  void Work();
  void Supervise();

  grpc::CompletionQueue& queue_;
  std::mutex mutex_;
  std::condition_variable vacancy_;
  std::condition_variable work_began_;
  std::thread::id on_duty_;  // Of no thread while the post is vacant.
  bool handling_ = false;    // On duty.
  uint64_t events_ = 0;
  size_t resting_ = 0;
  bool supervised_ = false;
  bool drained_ = false;
  ThreadSet threads_;
};

}  // namespace hopgraph
