#include "storage/pinned_blocks.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>

namespace hopgraph::storage {

const Block* PinnedBlocks::Add(size_t slot) {
  StatusOr<std::shared_ptr<const Block>> block = view_.Read(slot);
  if (!block.ok()) {
    error_ = block.status();
    return nullptr;
  }
  if (!held_) Hold();
  const Block* pinned = held_->blocks.emplace_back(*std::move(block)).get();
  if (2 * held_->blocks.size() > table_.size() && table_.size() < view_.slots().size()) Grow();
  pins_[slot & mask_] = {slot, pinned};
  return pinned;
}

void PinnedBlocks::Hold() {
  held_ = std::make_shared<Held>();
  evictions_ = view_.budget().evictions();
}

void PinnedBlocks::Grow() {
  constexpr size_t kGrowth = 16;
  Table grown(std::min(kGrowth * table_.size(), std::bit_ceil(view_.slots().size())));
  mask_ = grown.size() - 1;
  for (const Pin& pin : table_) {
    if (pin.block != nullptr) grown[pin.slot & mask_] = pin;
  }
  table_ = std::move(grown);
  pins_ = table_.data();
}

void PinnedBlocks::Shed(std::span<ListRef> lists) {
  // A list that makes up this share of its block keeps the block instead.
  constexpr size_t kLongListShare = 8;
  const auto copies = std::make_shared<ListBatch>();
  absl::flat_hash_set<const ListBatch*> needed;
  for (ListRef& list : lists) {
    const ListBatch& block = *list.block;
    if (list.more_blocks > 0 || (list.end - list.begin) * kLongListShare > block.targets.size()) {
      needed.insert(&block);
      continue;
    }
    const auto begin = static_cast<uint32_t>(copies->targets.size());
    for (uint32_t row = list.begin; row < list.end; ++row) {
      copies->targets.AppendCopy(block.targets[row]);
      if (!block.extras.empty()) copies->extras.AppendCopy(block.extras[row]);
    }
    list = {copies.get(), begin, static_cast<uint32_t>(copies->targets.size()), list.row, 0, 0};
  }
  // Only the result of the present call has what was kept before, so it can be moved.
  std::vector<std::shared_ptr<const ListBatch>> kept = std::move(held_->kept);
  kept.push_back(copies);
  for (const std::shared_ptr<const Block>& block : held_->blocks) {
    if (needed.contains(block.get())) kept.push_back(block);
  }
  Reset();
  Hold();
  held_->kept = std::move(kept);
}

void PinnedBlocks::Reset() {
  held_ = nullptr;
  table_ = Table(kFirstTableSize);
  pins_ = table_.data();
  mask_ = kFirstTableSize - 1;
}

}  // namespace hopgraph::storage
