#include "storage/family_view.h"

namespace hopgraph::storage {

StatusOr<std::shared_ptr<const Block>> FamilyView::ReadOverlaid(size_t slot) {
  const Piece piece{pending_.get(), pending_->erased.LowerBound(slots().bound(slot)),
                    slots().EndOfSlot(pending_->erased, slot),
                    pending_->inserted.LowerBound(slots().bound(slot)),
                    slots().EndOfSlot(pending_->inserted, slot)};
  if (piece.size() == 0) return directory_->Read(slot, cut_);

  const std::lock_guard lock(mutex_);
  CacheCell& cell = overlaid_.try_emplace(slot, budget_).first->second;
  if (std::shared_ptr<const Block> cached = cell.Get<Block>()) return cached;
  HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> base, directory_->Read(slot, cut_));
  const Entries entries = ApplyPieces(Flatten(*base), {&piece, 1});
  auto block = std::make_shared<const Block>(GroupByKey(entries, 0, entries.size()));
  cell.Put(block, block->bytes() + base->bytes());  // It keeps the text of `base` alive.
  return block;
}

}  // namespace hopgraph::storage
