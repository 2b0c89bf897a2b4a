#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/subject_range.h"
#include "storage/family_state.h"

namespace hopgraph::storage {

// One family at one snapshot, under a transaction's pending changes, for some subjects. It keeps
// its directory, and so its numbering of blocks, whatever is folded meanwhile. Thread-safe.
class FamilyView {
 public:
  FamilyView(MemoryBudget& budget, Family family, FamilyState state,
             SubjectRanges subjects = SubjectRanges::All());

  MemoryBudget& budget() const { return budget_; }
  // Those of the directory, divided further where many pending changes fall.
  const SlotIndex& slots() const { return finer_ ? *finer_ : state_.directory->slots(); }

  StatusOr<std::shared_ptr<const Block>> Read(size_t slot) {
    return subjects_.all() ? ReadWhole(slot) : ReadNarrowed(slot);
  }
  // As Directory::CountEntries, for slots that lie wholly within the list of `subject`.
  StatusOr<uint64_t> CountEntries(NodeId subject, BlockRange slots);

 private:
  StatusOr<std::shared_ptr<const Block>> ReadWhole(size_t slot) {
    return state_.pending.empty() ? state_.directory->Read(slot, state_.cut) : ReadOverlaid(slot);
  }
  StatusOr<std::shared_ptr<const Block>> ReadNarrowed(size_t slot);
  StatusOr<std::shared_ptr<const Block>> ReadOverlaid(size_t slot);

  MemoryBudget& budget_;
  const Family family_;
  const FamilyState state_;
  const std::optional<SlotIndex> finer_;

  const SubjectRanges subjects_;
  std::mutex mutex_;
  std::map<size_t, CacheCell> overlaid_;  // By slot.
  std::map<size_t, CacheCell> narrowed_;  // Likewise.
};

}  // namespace hopgraph::storage
