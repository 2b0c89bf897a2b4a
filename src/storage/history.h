#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "kv/database.h"

namespace hopgraph::storage {

// What recent folds have deleted. Each fold ends an era, which at first has a RocksDB snapshot from
// before the fold. A snapshot keeps every block that is later replaced, and all else that the
// database then held. So most eras soon trade theirs for a file with only their deltas, which
// readers lay over the last snapshot that stays. Thread-safe.
class History {
 public:
  using Clock = std::chrono::steady_clock;
  class DeltaFile;

  struct Fold {
    Timestamp through = 0;  // Of its newest delta.
    uint64_t sequence = 0;  // Likewise.
    size_t bytes = 0;       // Of its deltas, in memory.
  };

  // What can answer reads at timestamps in [begin, end).
  struct Past {
    // Visits the stored deltas that start with `prefix`, oldest first. Some come again later.
    Status ScanDeltas(const kv::Database& database, std::string_view prefix,
                      kv::Database::Visitor visit) const;

    Timestamp begin = 0;
    Timestamp end = 0;
    std::shared_ptr<const kv::Snapshot> snapshot;
    std::vector<std::shared_ptr<const DeltaFile>> files;  // Of the folds since the snapshot's.
  };

  // Nothing is known of the timestamps before `folded`.
  History(const kv::Database& database, Timestamp folded);

  // Records a fold, before it writes.
  void Add(const Fold& fold, std::shared_ptr<const kv::Snapshot> snapshot);
  // The blocks have changed without deltas, so the next era keeps its snapshot.
  void Interrupt();
  // Trades the snapshots of the eras that ended before `time` for files, as long as no reader
  // needs more than `most_bytes` of deltas. One thread at a time may call it.
  void Thin(Clock::time_point time, size_t most_bytes);
  // As Store::Expire.
  void Expire(Timestamp horizon);

  // Both fail with FailedPrecondition if `at` is too old.
  Status CheckHorizon(Timestamp at) const;
  // `at` must be less than some fold's `through`.
  StatusOr<Past> Find(Timestamp at) const;

  // Holds on to a directory of the past, which the next queries are likely to want as well.
  void KeepWarm(std::shared_ptr<const void> directory);
  // Lets go of those that were given before `time`.
  void CoolBefore(Clock::time_point time);

 private:
  struct Era {
    Timestamp begin = 0;
    Fold fold;
    Clock::time_point ended;
    bool continues = false;  // Its blocks are those of the era before, with that one's deltas.
    std::shared_ptr<const kv::Snapshot> snapshot;  // Never null in the first.
    std::shared_ptr<const DeltaFile> file;         // In place of the snapshot.
  };

  std::optional<Era> NextToThin(Clock::time_point time, size_t most_bytes);
  StatusOr<std::shared_ptr<const DeltaFile>> WriteDeltas(const Era& era) const;
  // These need `mutex_`.
  size_t IndexOf(Timestamp at) const;
  size_t SnapshotFor(size_t era) const;

  const kv::Database& database_;
  const std::filesystem::path folder_;
  std::atomic<Timestamp> horizon_ = 0;

  mutable std::mutex mutex_;
  std::deque<Era> eras_;
  std::deque<std::pair<Clock::time_point, std::shared_ptr<const void>>> warm_;
  Timestamp end_;          // Of the last era, whether or not it is forgotten.
  Timestamp thinned_ = 0;  // The end of the last era that Thin has looked at.
  bool interrupted_ = false;
};

}  // namespace hopgraph::storage
