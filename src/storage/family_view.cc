#include "storage/family_view.h"

#include <algorithm>

namespace hopgraph::storage {

StatusOr<uint64_t> FamilyView::CountEntries(NodeId subject, BlockRange slots) {
  if (slots.begin >= slots.end || !subjects_.Contains(subject)) return 0;
  if (!pending_) return directory_->CountEntries(slots, cut_);
  uint64_t count = 0;
  for (size_t slot = slots.begin; slot < slots.end; ++slot) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> block, ReadOverlaid(slot));
    count += block->targets.size();
  }
  return count;
}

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

StatusOr<std::shared_ptr<const Block>> FamilyView::ReadNarrowed(size_t slot) {
  const bool by_subject = IsKeyedBySubject(directory_->family());
  if (by_subject) {
    const NodeId low = slots().bound(slot).key.payload;
    const NodeId high = slot + 1 < slots().size() ? slots().bound(slot + 1).key.payload
                                                  : SubjectRange::kLastSubject;
    if (subjects_.Covers({low, high})) return ReadWhole(slot);
    if (subjects_.Complement().Covers({low, high})) return Block::Empty();
  }
  std::unique_lock lock(mutex_);
  CacheCell& cell = narrowed_.try_emplace(slot, budget_).first->second;
  lock.unlock();
  if (std::shared_ptr<const Block> cached = cell.Get<Block>()) return cached;

  HG_ASSIGN_OR_RETURN(std::shared_ptr<const Block> whole, ReadWhole(slot));
  const std::span<const NodeId> present = (by_subject ? whole->keys : whole->targets).payloads();
  if (present.empty()) return whole;
  const auto [least, greatest] = std::ranges::minmax(present);
  if (subjects_.Covers({least, greatest})) return whole;

  const Entries entries = Flatten(*whole);
  const std::span<const NodeId> subjects = (by_subject ? entries.keys : entries.targets).payloads();
  Selection rows;
  for (uint32_t row = 0; row < subjects.size(); ++row) {
    if (subjects_.Contains(subjects[row])) rows.push_back(row);
  }
  if (rows.empty()) return Block::Empty();
  const Entries shown{entries.keys.Gather(rows), entries.targets.Gather(rows),
                      entries.extras.empty() ? Column() : entries.extras.Gather(rows)};
  auto block = std::make_shared<const Block>(GroupByKey(shown, 0, shown.size()));
  cell.Put(block, block->bytes() + whole->bytes());  // It keeps the text of `whole` alive.
  return block;
}

}  // namespace hopgraph::storage
