#include "storage/pinned_blocks.h"

#include <algorithm>
#include <bit>

namespace hopgraph::storage {

const Block* PinnedBlocks::Add(size_t slot) {
  StatusOr<std::shared_ptr<const Block>> block = view_.Read(slot);
  if (!block.ok()) {
    error_ = block.status();
    return nullptr;
  }
  if (!held_) {
    held_ = std::make_shared<Held>();
    evictions_ = view_.budget().evictions();
  }
  held_->push_back(*std::move(block));
  if (2 * held_->size() > table_.size() && table_.size() < view_.slots().size()) Grow();
  pins_[slot & mask_] = {slot, held_->back().get()};
  return held_->back().get();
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

void PinnedBlocks::Trim() {
  constexpr size_t kMostUnderPressure = 32;
  if (!held_ || held_->size() <= kMostUnderPressure || view_.budget().evictions() == evictions_) {
    return;
  }
  held_ = nullptr;
  table_ = Table(kFirstTableSize);
  pins_ = table_.data();
  mask_ = kFirstTableSize - 1;
}

}  // namespace hopgraph::storage
