#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "kv/database.h"
#include "storage/change.h"
#include "storage/fold_scheduler.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// Gathers deltas for one write batch. A staged delta is in its directory at once, so that the next
// commit is resolved against it; no reader asks for its timestamp until it is written, and no fold
// takes it. Not thread-safe.
class DeltaWriter {
 public:
  DeltaWriter(Tablets& tablets, FoldScheduler& scheduler, Timestamp newest)
      : tablets_(tablets), scheduler_(scheduler), newest_(newest) {}

  // The timestamp that deltas get.
  Timestamp newest() const { return newest_; }
  void AdvanceTo(Timestamp at) { newest_ = std::max(newest_, at); }

  Status StageChange(const FamilyId& id, Change change);
  // Only a family that may hold something gets a delta, so clearing again is nearly free.
  Status StageClear(Tablet& tablet, Family family);
  // Puts a key, or deletes it for no value.
  void StageKey(std::string key, std::optional<std::string> value);
  // Writes all that is staged with `batch`. After a failure the store takes no more writes.
  Status Write(kv::Batch& batch);

  // Takes up a delta that is in RocksDB already. Release follows the last.
  Status Restore(const FamilyId& id, DeltaPtr delta);
  // Hands the staged deltas over to be folded.
  void Release();

 private:
  struct Staged {
    FamilyId id;
    DeltaPtr delta;
  };

  DeltaPtr NextDelta(bool clears, Change change);
  Status Stage(Tablet& tablet, Family family, DeltaPtr delta);

  Tablets& tablets_;
  FoldScheduler& scheduler_;
  Timestamp newest_;
  uint64_t sequence_ = 0;
  std::vector<Staged> staged_;
  bool crowded_ = false;
  std::map<std::string, std::optional<std::string>> keys_;
};

}  // namespace hopgraph::storage
