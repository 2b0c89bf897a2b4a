#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "storage/block.h"
#include "storage/family_view.h"
#include "storage/list_reader.h"

namespace hopgraph::storage {

// The blocks that one reader has used, so that using one again takes no lock and no reference
// count. The table starts tiny and grows with use. Not thread-safe.
class PinnedBlocks {
 public:
  explicit PinnedBlocks(FamilyView& view) : view_(view), table_(kFirstTableSize) {}
  PinnedBlocks(const PinnedBlocks&) = delete;
  PinnedBlocks& operator=(const PinnedBlocks&) = delete;

  // The block stays valid until Trim, or for as long as the present owner() is held.
  // Returns null, and sets error(), if it cannot be read.
  const Block* Get(size_t slot) {
    const Pin& pin = pins_[slot & mask_];
    if (pin.slot == slot) [[likely]] {
      return pin.block;
    }
    return Add(slot);
  }
  const Status& error() const { return error_; }
  Column::Owner owner() const { return held_; }

  // True if the blocks are many and the cache has had to evict since they were pinned.
  bool Crowded() const {
    return held_ && held_->blocks.size() > kMostUnderPressure &&
           view_.budget().evictions() != evictions_;
  }
  // Lets go of the blocks if they are crowded, and of what Shed has kept.
  void Trim() {
    if (Crowded() || (held_ && !held_->kept.empty())) Reset();
  }
  // Lets go of the blocks, but keeps `lists` valid: the short ones then point to copies.
  void Shed(std::span<ListRef> lists);

 private:
  static constexpr size_t kFirstTableSize = 4;
  static constexpr size_t kMostUnderPressure = 32;

  struct Pin {
    size_t slot = std::numeric_limits<size_t>::max();
    const Block* block = nullptr;
  };
  using Table = absl::InlinedVector<Pin, kFirstTableSize>;
  struct Held {
    absl::InlinedVector<std::shared_ptr<const Block>, 2> blocks;
    std::vector<std::shared_ptr<const ListBatch>> kept;  // By Shed.
  };

  const Block* Add(size_t slot);
  void Grow();
  void Hold();
  void Reset();

  FamilyView& view_;
  Table table_;  // Direct-mapped by slot.
  Pin* pins_ = table_.data();
  size_t mask_ = kFirstTableSize - 1;
  std::shared_ptr<Held> held_;
  uint64_t evictions_ = 0;  // When held_ was made.
  Status error_;
};

}  // namespace hopgraph::storage
