// The newest groups of the log, which a replica keeps after the log has let go of them, for change
// streams and incremental backups. It is written in the batch that applies each group.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "txn/replica_state.h"

namespace hopgraph {

// A place between two groups of the log.
struct HistoryPlace {
  static HistoryPlace Of(const Progress& progress) {
    return {progress.timestamp, progress.position.index, progress.position.hash};
  }
  friend bool operator==(const HistoryPlace&, const HistoryPlace&) = default;

  Timestamp timestamp = 0;
  // 0 stands for whichever place has all later commits after it. Some earlier ones may be too.
  uint64_t index = 0;
  uint64_t hash = 0;
};

void PutPlace(std::string& out, const HistoryPlace& place);
HistoryPlace GetPlace(ByteReader& in);

struct HistoryGroup {
  HistoryPlace end;
  Catalog::Version catalog_version = 0;  // After it.
  std::string entries;                   // Without the parts of stages.
};

void PutGroup(std::string& out, const HistoryGroup& group);
HistoryGroup GetGroup(ByteReader& in);

// One thread at a time may call the methods that are not const.
class ChangeHistory {
 public:
  static constexpr uint64_t kDefaultBytes = 64 << 20;

  explicit ChangeHistory(kv::Database& database) : database_(database) {}

  // The bytes of the log to keep. They are stored, so that an offline command keeps as many.
  void set_capacity(uint64_t bytes) { wanted_capacity_ = bytes; }
  Status Keep(const Progress& before, const Progress& after, std::string_view group,
              kv::Batch& batch);

  // About a megabyte of the groups that follow `after`, none of them past `applied`. Fails with
  // OutOfRange if they are no longer kept, or if `after` is not a place in this log.
  StatusOr<std::vector<HistoryGroup>> Read(HistoryPlace after, const HistoryPlace& applied) const;

 private:
  struct Mark {
    HistoryPlace place;
    uint64_t log_bytes;
  };
  struct State {
    uint64_t capacity = kDefaultBytes;
    uint64_t erased = 0;     // No group that starts at or before this record is left.
    std::deque<Mark> marks;  // Evenly spaced. The history starts at the first.
  };

  StatusOr<State> LoadState() const;

  kv::Database& database_;
  std::optional<uint64_t> wanted_capacity_;
  std::optional<State> state_;
};

}  // namespace hopgraph
