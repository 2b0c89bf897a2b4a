#include "cluster/call_threads.h"

#include <grpcpp/completion_queue.h>

#include <system_error>
#include <thread>

namespace hopgraph {

CallThreads::CallThreads(grpc::CompletionQueue& queue) : queue_(queue) {
  const std::lock_guard lock(mutex_);
  AddThreadLocked();
}

CallThreads::~CallThreads() {
  queue_.Shutdown();
  std::unique_lock lock(mutex_);
  thread_ended_.wait(lock, [this] { return threads_ == 0; });
}

Status CallThreads::RunBlocking(absl::FunctionRef<Status()> work) {
  std::unique_lock lock(mutex_);
  try {
    if (blocked_ + 1 == threads_) AddThreadLocked();
  } catch (const std::system_error& error) {
    return Unavailable("it cannot start a thread: {}", error.what());
  }
  ++blocked_;
  lock.unlock();
  Status status = work();
  lock.lock();
  --blocked_;
  return status;
}

void CallThreads::AddThreadLocked() {
  std::thread([this] { HandleEvents(); }).detach();
  ++threads_;
}

void CallThreads::HandleEvents() {
  constexpr size_t kMostIdleThreads = 32;  // Starting one again costs more than a hop.
  std::unique_lock lock(mutex_);
  for (bool open = true; open && threads_ - blocked_ <= kMostIdleThreads; lock.lock()) {
    lock.unlock();
    void* tag = nullptr;
    bool ok = false;
    open = queue_.Next(&tag, &ok);
    if (open) Event (*static_cast<Event*>(tag))(ok);
  }
  --threads_;
  std::notify_all_at_thread_exit(thread_ended_, std::move(lock));
}

}  // namespace hopgraph
