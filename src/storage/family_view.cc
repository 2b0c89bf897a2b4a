#include "storage/family_view.h"

#include <algorithm>
#include <cmath>

#include "base/unique.h"

namespace hopgraph::storage {
namespace {

constexpr size_t kPendingEntriesInSlot = 512;

// Empty if the directory's own slots will do.
std::optional<SlotIndex> DivideCrowdedSlots(const FamilyState& state) {
  const SlotIndex& stored = state.directory->slots();
  size_t pending = 0;
  for (const auto& change : state.pending) pending += change->size();
  // Every read pays for each bound, and then for each entry in its slot, so the two are balanced.
  const auto balanced = static_cast<size_t>(2 * std::sqrt(pending));
  const size_t stride = std::max({kPendingEntriesInSlot, stored.size(), balanced});
  std::vector<Entry> bounds;
  for (const auto& change : state.pending) {
    for (const Entries* entries : {&change->erased, &change->inserted}) {
      for (size_t row = stride; row < entries->size(); row += stride) {
        const Entry entry = (*entries)[row];
        const Entry& start = stored.bound(stored.SlotOf(entry, {0, stored.size()}));
        if (start <= (*entries)[row - stride]) bounds.push_back(entry);
      }
    }
  }
  if (bounds.empty()) return std::nullopt;
  SortUnique(bounds);
  const auto added = static_cast<ptrdiff_t>(bounds.size());
  for (size_t slot = 0; slot < stored.size(); ++slot) bounds.push_back(stored.bound(slot));
  std::ranges::inplace_merge(bounds, bounds.begin() + added);
  return SlotIndex(std::move(bounds));
}

}  // namespace

FamilyView::FamilyView(MemoryBudget& budget, Family family, FamilyState state,
                       SubjectRanges subjects)
    : budget_(budget),
      family_(family),
      state_(std::move(state)),
      finer_(DivideCrowdedSlots(state_)),
      subjects_(std::move(subjects)) {}

StatusOr<uint64_t> FamilyView::CountEntries(NodeId subject, BlockRange slots) {
  if (slots.begin >= slots.end || !subjects_.Contains(subject)) return 0;
  if (state_.pending.empty()) return state_.directory->CountEntries(slots, state_.cut);
  uint64_t count = 0;
  for (size_t slot = slots.begin; slot < slots.end; ++slot) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> block, ReadOverlaid(slot));
    count += block->targets.size();
  }
  return count;
}

StatusOr<std::shared_ptr<const Block>> FamilyView::ReadOverlaid(size_t slot) {
  Directory& directory = *state_.directory;
  const SlotIndex& stored = directory.slots();
  const size_t parent = finer_ ? stored.SlotOf(finer_->bound(slot), {0, stored.size()}) : slot;
  std::vector<Piece> pieces;
  state_.AppendPendingPieces(slots(), slot, pieces);
  // Each part of a divided slot but the first has the pending entry that is its bound.
  const bool divided = finer_ && slot + 1 < finer_->size() &&
                       stored.SlotOf(finer_->bound(slot + 1), {parent, stored.size()}) == parent;
  if (pieces.empty() && !divided) return directory.Read(parent, state_.cut);

  const std::lock_guard lock(mutex_);
  CacheCell& cell = overlaid_.try_emplace(slot, budget_).first->second;
  if (std::shared_ptr<const Block> cached = cell.Get<Block>()) return cached;
  HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> base, directory.Read(parent, state_.cut));
  Entries entries = Flatten(*base);
  if (finer_) {
    entries =
        entries.Slice(entries.LowerBound(finer_->bound(slot)), finer_->EndOfSlot(entries, slot));
  }
  // One at a time, since each is sorted and much smaller than the one before.
  for (const Piece& piece : pieces) entries = ApplyPieces(std::move(entries), {&piece, 1});
  auto block = std::make_shared<const Block>(GroupByKey(entries, 0, entries.size()));
  cell.Put(block, block->bytes() + base->bytes());  // It keeps the text of `base` alive.
  return block;
}

StatusOr<std::shared_ptr<const Block>> FamilyView::ReadNarrowed(size_t slot) {
  const bool by_subject = IsKeyedBySubject(family_);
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
