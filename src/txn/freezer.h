#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "base/request_context.h"
#include "catalog/placement.h"
#include "txn/entry.h"

namespace hopgraph {

// Whether one set of nodes holds all of a tablet, or will once it is placed, and none is copying
// it.
inline bool LiesTogether(const TabletPieces& pieces) {
  return std::ranges::all_of(pieces, [&](const TabletPiece& piece) {
    return piece.holders == pieces[0].holders && piece.copy.to == 0;
  });
}

// The tablets that a bulk load is about to fill. One stage at a time has any, so two loads never
// wait for each other. Thread-safe.
class Freezer {
 public:
  // 0 while nothing is frozen.
  StageId stage() const { return stage_; }

  std::vector<NodeId> predicates() const {
    const std::lock_guard lock(mutex_);
    return predicates_;
  }

  bool Contains(TabletId tablet) const {
    if (stage_ == 0) return false;
    const std::lock_guard lock(mutex_);
    return tablet.space == space_ && std::ranges::binary_search(predicates_, tablet.predicate);
  }

  void Freeze(StageId stage, Namespace space, std::span<const NodeId> predicates) {
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    space_ = space;
    predicates_.assign(predicates.begin(), predicates.end());
    std::ranges::sort(predicates_);
  }

  void Thaw() {
    const std::lock_guard lock(mutex_);
    stage_ = 0;
    predicates_.clear();
    thawed_.notify_all();
  }

  // Returns false if `stage` still has its tablets frozen at `until`, or when the request ends.
  bool AwaitThaw(const RequestContext& context, StageId stage,
                 RequestContext::Clock::time_point until) {
    std::unique_lock lock(mutex_);
    return thawed_.wait_until(lock, context.stop_token(), std::min(until, context.deadline()),
                              [&] { return stage_ != stage; });
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any thawed_;
  std::atomic<StageId> stage_ = 0;
  Namespace space_ = 0;
  std::vector<NodeId> predicates_;
};

}  // namespace hopgraph
