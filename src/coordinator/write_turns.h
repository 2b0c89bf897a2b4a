#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "base/request_context.h"
#include "base/status.h"

namespace hopgraph {

// Lets every update of one coordinator finish, however many race. Updates start freely. Those that
// lose a conflict retry one at a time, in order; one that loses again also holds back new writes,
// and so wins once those under way have ended. Thread-safe.
class WriteTurns {
 public:
  // A place in the queue, from construction to destruction.
  class Turn {
   public:
    explicit Turn(WriteTurns& turns);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // Waits for the front of the queue.
    Status Await(RequestContext& context);
    // Only at the front.
    void HoldBackOthers() { turns_.holding_back_ = true; }

   private:
    WriteTurns& turns_;
    std::condition_variable_any at_front_;
    std::list<Turn*>::iterator place_;
  };

  // Waits while new writes are held back.
  Status Admit(RequestContext& context);
  // Runs `attempt` again and again while it fails with Aborted, until the deadline.
  Status RetryConflicts(RequestContext& context, absl::FunctionRef<Status()> attempt);

 private:
  std::mutex mutex_;
  std::list<Turn*> queue_;
  std::atomic<bool> holding_back_ = false;  // Cleared only under the mutex.
  std::condition_variable_any released_;
};

}  // namespace hopgraph
