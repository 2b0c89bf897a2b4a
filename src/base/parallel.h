// Work sharing without a queue: a task goes to a helper thread only if one is idle, and otherwise
// its caller runs it. Tasks may therefore block, as on a slow client, without starving anyone.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstddef>
#include <functional>

#include "base/status.h"

namespace hopgraph {

// The number of cores that this process may run on.
size_t CoreCount();

// Tasks that run on idle threads. One that is made within a task must not outlive it. Thread-safe.
class TaskGroup {
 public:
  TaskGroup();
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup() { Wait().IgnoreError(); }

  // A cheap guess at whether TryRun would succeed.
  static bool HelperIdle();
  // Starts `task` and returns true, or returns false if no helper is idle.
  bool TryRun(std::function<Status()> task);
  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  // Waits for the started tasks and returns the first error among them. Meanwhile this thread is a
  // helper, for those tasks and for any that they start.
  Status Wait();

 private:
  class Helpers;

  const TaskGroup* const parent_;  // That of the task which made this one, if any.
  // These two are guarded by the helpers' mutex.
  size_t running_ = 0;
  Status status_;
  std::atomic<bool> used_ = false;
  std::atomic<bool> failed_ = false;
};

// Calls body(0) to body(count - 1) on this thread and on helpers as they become idle. Stops at the
// first error and returns it.
Status ParallelFor(size_t count, absl::FunctionRef<Status(size_t)> body);

}  // namespace hopgraph
