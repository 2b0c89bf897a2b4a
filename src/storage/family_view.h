#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/subject_range.h"
#include "storage/change.h"
#include "storage/directory.h"

namespace hopgraph::storage {

// One family at one snapshot, under a transaction's pending change, for some subjects. It keeps its
// directory, and so its numbering of blocks, whatever is folded meanwhile. Thread-safe.
class FamilyView {
 public:
  FamilyView(MemoryBudget& budget, std::shared_ptr<Directory> directory, Timestamp at,
             std::unique_ptr<const Change> pending, SubjectRanges subjects = SubjectRanges::All())
      : budget_(budget),
        directory_(std::move(directory)),
        cut_(directory_->CutAt(at)),
        pending_(std::move(pending)),
        subjects_(std::move(subjects)) {}

  MemoryBudget& budget() const { return budget_; }
  const SlotIndex& slots() const { return directory_->slots(); }

  StatusOr<std::shared_ptr<const Block>> Read(size_t slot) {
    return subjects_.all() ? ReadWhole(slot) : ReadNarrowed(slot);
  }
  // As Directory::CountEntries, for slots that lie wholly within the list of `subject`.
  StatusOr<uint64_t> CountEntries(NodeId subject, BlockRange slots);

 private:
  StatusOr<std::shared_ptr<const Block>> ReadWhole(size_t slot) {
    return pending_ ? ReadOverlaid(slot) : directory_->Read(slot, cut_);
  }
  StatusOr<std::shared_ptr<const Block>> ReadNarrowed(size_t slot);
  StatusOr<std::shared_ptr<const Block>> ReadOverlaid(size_t slot);

  MemoryBudget& budget_;
  const std::shared_ptr<Directory> directory_;
  const Cut cut_;
  const std::unique_ptr<const Change> pending_;  // Or null.

  const SubjectRanges subjects_;
  std::mutex mutex_;
  std::map<size_t, CacheCell> overlaid_;  // By slot.
  std::map<size_t, CacheCell> narrowed_;  // Likewise.
};

}  // namespace hopgraph::storage
