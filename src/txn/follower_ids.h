// The serial numbers of each timestamp are divided between the sequencer and the first few servers
// of the catalog. So a follower can begin a transaction that may write, and tells no one.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "txn/replica.h"
#include "txn/transaction_id.h"

namespace hopgraph {

inline constexpr uint64_t kSequencerSerials = 1024;
inline constexpr size_t kServersWithSerials = 6;

constexpr bool IsFollowersId(TransactionId id) {
  return id - PublicTimestamp(SnapshotOf(id)) >= kSequencerSerials;
}

// One server's share. It may be used only once the replica has read the log to its end, since the
// server may have given out ids before a restart. Thread-safe.
class FollowerIds {
 public:
  explicit FollowerIds(const Replica& replica) : replica_(replica) {}

  // An id whose snapshot is `at`, which the replica has applied. It can only read if the share of
  // that timestamp is used up.
  TransactionId Take(Timestamp at);
  // Whether the server has a share, and soon needs that of a newer timestamp.
  bool RunsLow();

 private:
  // Looks at the catalog and the last fence. Needs `mutex_`.
  uint64_t LeftAt(Timestamp at);

  const Replica& replica_;
  std::mutex mutex_;
  std::optional<size_t> share_;
  Timestamp spent_through_ = 0;
  std::map<Timestamp, uint64_t> taken_;  // Of the last few timestamps after that.
};

}  // namespace hopgraph
