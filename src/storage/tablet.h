#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/statistics.h"
#include "storage/directory.h"
#include "storage/history.h"

namespace hopgraph::storage {

// The directories of one predicate, opened on demand, and its statistics. Thread-safe. The mutex
// is taken after that of the Tablets and before that of any directory.
class Tablet {
 public:
  // The state of a family that a fold starts from and leaves behind.
  struct Version {
    std::shared_ptr<Directory> directory;
    uint64_t next_block = 0;
    bool listed = false;  // Whether its ListingKey exists.
  };

  Tablet(Resources resources, Namespace space, NodeId predicate)
      : resources_(resources), space_(space), predicate_(predicate) {}

  FamilyId IdOf(Family family) const { return {space_, predicate_, family}; }
  void MarkListed(Family family);
  // The family, which had neither blocks nor deltas, has been given blocks at `at`.
  void NoteIngested(Family family, Timestamp at);

  // The directory that can answer at `at`, or null if the family is empty then.
  StatusOr<std::shared_ptr<Directory>> DirectoryAt(Family family, Timestamp at, History& history);
  bool MayHaveStatementsAt(Timestamp at) const;
  StatusOr<std::shared_ptr<const TabletStatistics>> Statistics();

  // False if the family is sure to be empty.
  bool MayHaveEntries(Family family) const;
  // Returns as Directory::Add.
  StatusOr<bool> Add(Family family, DeltaPtr delta);

  StatusOr<Version> Current(Family family);
  // Replaces the directory with one whose blocks include the deltas through `sequence`.
  void Install(Family family, Version folded, uint64_t sequence);

  // Frees the directories, unless they were used since the last call.
  void CloseIfIdle();

 private:
  static constexpr Timestamp kNever = std::numeric_limits<Timestamp>::max();

  // A replaced directory that can answer in [begin, end), for as long as someone holds it.
  struct Past {
    Timestamp begin;
    Timestamp end;
    std::weak_ptr<Directory> directory;
  };

  struct State {
    Version current;            // Its directory is null while closed.
    Timestamp folded = 0;       // The blocks include commits up to this one.
    Timestamp ingested = 0;     // Before this, the blocks' numbers meant other blocks.
    Timestamp empty_since = 0;  // Or kNever.
    uint64_t newest = 0;        // The sequence of the newest delta.
    uint64_t drift = 0;         // The entries changed since the statistics were made.
    std::vector<Past> past;
  };

  State& StateOf(Family family);
  Status Open(Family family);
  void NoteDrift(Family family, const Delta& delta);
  static void Remember(State& state, Past past);

  const Resources resources_;
  const Namespace space_;
  const NodeId predicate_;

  mutable std::mutex mutex_;
  std::array<std::unique_ptr<State>, kStoredFamilyCount> states_;  // Null until first written.
  std::shared_ptr<const TabletStatistics> statistics_;             // Null when out of date.
  bool used_ = false;
};

}  // namespace hopgraph::storage
