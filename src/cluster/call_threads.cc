#include "cluster/call_threads.h"

#include <grpcpp/completion_queue.h>

namespace hopgraph {

CallThreads::CallThreads(grpc::CompletionQueue& queue) : queue_(queue) {
  const std::lock_guard lock(mutex_);
  HG_CHECK(AddThreadLocked().ok());
}

CallThreads::~CallThreads() { queue_.Shutdown(); }

Status CallThreads::RunBlocking(absl::FunctionRef<Status()> work) {
  std::unique_lock lock(mutex_);
  if (blocked_ + 1 == threads_) HG_RETURN_IF_ERROR(AddThreadLocked());
  ++blocked_;
  lock.unlock();
  Status status = work();
  lock.lock();
  --blocked_;
  return status;
}

Status CallThreads::AddThreadLocked() {
  HG_RETURN_IF_ERROR(running_.Start([this] { HandleEvents(); }));
  ++threads_;
  return OkStatus();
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
}

}  // namespace hopgraph
