#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "coordinator/watched_reads.h"

namespace hopgraph {

// Follows the log once for all the live queries of a process, and wakes only those whose reads a
// commit has touched. It reads nothing while there are none. Thread-safe.
class CommitWatch {
 public:
  // One live query, for one thread. It starts out stale, and stays so until a run has seen every
  // commit that touches it.
  class Watcher {
   public:
    Watcher(CommitWatch& watch, Namespace space);
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher();

    // Returns whether the query must run again, once it must, or `patience` is over, or `stop` is
    // requested.
    bool AwaitStale(const std::stop_token& stop, std::chrono::milliseconds patience);
    // Comes after each run that succeeds, with its resolved reads.
    void Watch(WatchedReads reads);

   private:
    friend class CommitWatch;

    bool IsStale() const { return in_doubt_ || touched_at_ > reads_.timestamp(); }

    CommitWatch& watch_;
    const Namespace space_;
    std::list<Watcher*>::iterator position_;
    // The rest is guarded by the watch's mutex.
    std::condition_variable_any became_stale_;
    WatchedReads reads_;
    Timestamp touched_at_ = 0;  // The last commit that touched `reads_`.
    bool in_doubt_ = true;
  };

  // Both must outlive it, and it must outlive its watchers.
  CommitWatch(const Archive& archive, MemoryBudget& budget) : archive_(archive), budget_(budget) {}

 private:
  void Follow(const std::stop_token& stop);
  // Moves `place` past the next commits. Without one, it starts from now.
  Status Advance(RequestContext& context, std::optional<HistoryPlace>& place);
  // Tells the watchers of one namespace, or else all.
  void Announce(std::optional<Namespace> space, const WrittenPlaces& written);
  void DoubtAll();

  const Archive& archive_;
  MemoryBudget& budget_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any wanted_;
  std::list<Watcher*> watchers_;
  Timestamp announced_ = 0;  // The last commit that watchers were told of.
  std::jthread thread_;
};

}  // namespace hopgraph
