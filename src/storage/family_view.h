#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/memory_budget.h"
#include "base/status.h"
#include "storage/change.h"
#include "storage/directory.h"

namespace hopgraph::storage {

// One family at one snapshot, under a transaction's pending change. It keeps its directory, and so
// its numbering of blocks, whatever is folded meanwhile. Thread-safe.
class FamilyView {
 public:
  FamilyView(MemoryBudget& budget, std::shared_ptr<Directory> directory, Timestamp at,
             std::unique_ptr<const Change> pending)
      : budget_(budget),
        directory_(std::move(directory)),
        cut_(directory_->CutAt(at)),
        pending_(std::move(pending)) {}

  MemoryBudget& budget() const { return budget_; }
  const SlotIndex& slots() const { return directory_->slots(); }

  StatusOr<std::shared_ptr<const Block>> Read(size_t slot) {
    return pending_ ? ReadOverlaid(slot) : directory_->Read(slot, cut_);
  }

 private:
  StatusOr<std::shared_ptr<const Block>> ReadOverlaid(size_t slot);

  MemoryBudget& budget_;
  const std::shared_ptr<Directory> directory_;
  const Cut cut_;
  const std::unique_ptr<const Change> pending_;  // Or null.

  std::mutex mutex_;
  std::map<size_t, CacheCell> overlaid_;  // By slot.
};

}  // namespace hopgraph::storage
