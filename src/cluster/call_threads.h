// For this folder's .cc files only.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <mutex>

#include "base/status.h"
#include "cluster/thread_set.h"

namespace grpc {
class CompletionQueue;
}

namespace hopgraph {

// The threads that handle the events of a completion queue. A handler that blocks keeps its thread,
// so there are as many as that takes, and few that are idle. Thread-safe.
class CallThreads {
 public:
  // What every tag of the queue points to. It may destroy itself when it is called.
  using Event = std::function<void(bool ok)>;

  explicit CallThreads(grpc::CompletionQueue& queue);
  CallThreads(const CallThreads&) = delete;
  CallThreads& operator=(const CallThreads&) = delete;
  // Shuts the queue down and drains it.
  ~CallThreads();

  // For a handler: runs `work` here, while another thread is sure to handle events.
  Status RunBlocking(absl::FunctionRef<Status()> work);

 private:
  Status AddThreadLocked();
  void HandleEvents();

  grpc::CompletionQueue& queue_;
  std::mutex mutex_;
  size_t threads_ = 0;
  size_t blocked_ = 0;
  ThreadSet running_;
};

}  // namespace hopgraph
