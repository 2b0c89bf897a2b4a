#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <span>
#include <utility>

#include "cluster/peers.h"

namespace hopgraph {

// A coordinator's copies of the statistics of tablets. Thread-safe.
class StatisticsCache {
 public:
  explicit StatisticsCache(Peers& peers) : peers_(peers) {}

  // Sets the statistics of each tablet that has a server, with one call to each replica set for all
  // that are missing or stale.
  Status Fill(RequestContext& context, Timestamp at, std::span<const NodeId> predicates,
              std::span<TabletInfo> tablets);

 private:
  struct Copy {
    std::shared_ptr<const TabletStatistics> statistics;
    Timestamp timestamp = 0;
    RequestContext::Clock::time_point fetched;
  };

  using Key = std::pair<TabletId, ReplicaSet>;

  Peers& peers_;
  std::mutex mutex_;
  absl::flat_hash_map<Key, Copy> copies_;
};

}  // namespace hopgraph
