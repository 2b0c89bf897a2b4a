#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "base/ids.h"
#include "base/status.h"
#include "kv/database.h"

namespace hopgraph::storage {

// The RocksDB snapshots taken before recent folds, which hold what those folds deleted.
// Thread-safe.
class History {
 public:
  using Clock = std::chrono::steady_clock;

  // A snapshot that can answer reads at timestamps in [begin, end).
  struct Era {
    Timestamp begin = 0;
    Timestamp end = 0;
    std::shared_ptr<const kv::Snapshot> snapshot;
    Clock::time_point ended;
  };

  explicit History(Timestamp horizon) : end_(horizon) {}

  // Records a fold of the commits through `through`, before it writes.
  void Add(Timestamp through, std::shared_ptr<const kv::Snapshot> snapshot);
  void ForgetBefore(Clock::time_point time);
  // `at` must be less than some fold's `through`. Fails with FailedPrecondition if it is too old.
  StatusOr<Era> Find(Timestamp at) const;

  // Holds on to a directory of the past, which the next queries are likely to want as well.
  void KeepWarm(std::shared_ptr<const void> directory);
  // Lets go of those that were given before `time`.
  void CoolBefore(Clock::time_point time);

 private:
  mutable std::mutex mutex_;
  std::deque<Era> eras_;
  std::deque<std::pair<Clock::time_point, std::shared_ptr<const void>>> warm_;
  Timestamp end_;  // Of the last era, whether or not it is forgotten.
};

}  // namespace hopgraph::storage
