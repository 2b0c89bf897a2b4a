#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

#include "base/status.h"
#include "storage/fold.h"
#include "storage/store.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// Decides when to fold, on a thread of its own, and holds the writer back when folds lag.
// Thread-safe. After any failure, memory and disk may disagree, so every later call repeats it;
// reads go on, and reopening the store recovers.
class FoldScheduler {
 public:
  FoldScheduler(Tablets& tablets, const StoreOptions& options);
  FoldScheduler(const FoldScheduler&) = delete;
  FoldScheduler& operator=(const FoldScheduler&) = delete;
  ~FoldScheduler();

  // Takes over deltas that are written and added to their tablets.
  void Add(Backlog added);
  Status WaitForRoom();
  // For background work, which waits sooner so that it never makes the writer wait.
  Status WaitForSpareRoom();
  Status FoldNow();
  void Fail(const Status& status);

 private:
  using Clock = History::Clock;

  Status WaitUntilBelow(size_t bytes);
  void Run();
  bool FoldIsDue() const;
  // Needs `folding_`.
  void ThinHistory();
  void Tidy();

  Tablets& tablets_;
  const StoreOptions options_;
  const size_t fold_bytes_;  // Deltas of this size start a fold, and twice as many stop the writer.

  std::mutex folding_;  // Held throughout a fold, and taken before mutex_.

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable work_;
  std::condition_variable room_;
  Backlog backlog_;
  Clock::time_point backlog_since_;
  size_t folding_bytes_ = 0;
  Clock::time_point last_fold_end_;
  Clock::duration last_fold_duration_ = {};
  Status failure_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace hopgraph::storage
