// Which predicates queries read, alone and together: what the balancer knows of load and joins.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <span>
#include <utility>

#include "catalog/placement.h"

namespace hopgraph {

// The queries that named two tablets, of which the lower comes first; or twice the same, that one.
using Usage = absl::flat_hash_map<std::pair<TabletId, TabletId>, uint64_t>;

// Thread-safe.
class UsageCounter {
 public:
  // `predicates` ascend.
  void CountQuery(Namespace space, std::span<const NodeId> predicates) {
    constexpr size_t kMostPaired = 8;
    constexpr size_t kMostEntries = 16 << 10;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < predicates.size() && usage_.size() < kMostEntries; ++i) {
      const size_t end = predicates.size() <= kMostPaired ? predicates.size() : i + 1;
      for (size_t j = i; j < end; ++j) ++usage_[{{space, predicates[i]}, {space, predicates[j]}}];
    }
  }

  Usage Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(usage_, {});
  }

 private:
  std::mutex mutex_;
  Usage usage_;
};

}  // namespace hopgraph
