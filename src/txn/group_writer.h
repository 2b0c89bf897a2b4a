#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>

#include "base/request_context.h"
#include "log/log.h"
#include "txn/replica.h"

namespace hopgraph {

// Group commit. The writer at the head of the queue appends and applies one group for all who wait
// behind it, so a lone writer hands nothing to another thread. Thread-safe.
class GroupWriter {
 public:
  struct Options {
    // Once this has failed, `add` is no longer called. Null for the cluster's own upkeep.
    const RequestContext* context = nullptr;
    // The bytes to find room for in the log.
    size_t bytes = 0;
    // Share the group with no other writer.
    bool alone = false;
  };
  // Adds entries to a group, or fails and adds none. Calls take turns, in the order of the log.
  using Add = absl::FunctionRef<Status(std::string& group)>;

  GroupWriter(Log& log, Replica& replica) : log_(log), replica_(replica) {}

  // Returns once the group is durable and applied. If the log or the replica fails, the writer
  // stops, so what `add` assumed of earlier groups is never wrong.
  Status Write(const Options& options, Add add);
  // Refuses further groups with Unavailable, and waits for the one under way.
  void Stop(const Status& reason);
  // OK until it has stopped.
  Status health() const;

 private:
  struct Writer {
    const Options& options;
    Add add;
    Status status;
    bool done = false;
    std::condition_variable turn;
  };

  Status AwaitRoom(const Options& options, std::unique_lock<std::mutex>& lock);
  void Lead(std::unique_lock<std::mutex>& lock);
  Status AppendAndApply(std::string_view group);

  Log& log_;
  Replica& replica_;
  mutable std::mutex mutex_;
  std::condition_variable drained_;
  std::deque<Writer*> queue_;
  size_t queued_bytes_ = 0;
  Status health_;
};

}  // namespace hopgraph
