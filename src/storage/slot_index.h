#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "postings/entries.h"
#include "storage/list_reader.h"

namespace hopgraph::storage {

// Divides all possible entries among the slots of a directory: slot i has those from its bound up
// to the next one's. Immutable.
class SlotIndex {
 public:
  // `bounds` ascend, and their text must outlive the index. The first is taken as the least entry.
  explicit SlotIndex(std::vector<Entry> bounds);

  size_t size() const { return bounds_.size(); }
  size_t bytes() const;
  const Entry& bound(size_t slot) const { return bounds_[slot]; }

  // The first slot that may hold the list of `node`, in constant time unless ids are very uneven.
  uint32_t FirstSlotOf(NodeId node) const {
    const uint32_t* hint = &radix_[std::min((std::max(node, origin_) - origin_) >> shift_, last_)];
    const uint32_t slot = hint[0];
    if (hint[1] - slot > 1) [[unlikely]] {
      return SearchNodes(node, slot, hint[1]);
    }
    return slot + static_cast<uint32_t>(node > last_nodes_[slot]);
  }
  // False if the list of `node` is sure to lie wholly in its first slot.
  bool MayContinue(NodeId node, uint32_t first_slot) const {
    return node == last_nodes_[first_slot];
  }

  // The slots that may hold the list of `key`; one at least.
  BlockRange SlotsOf(Term key) const;
  // Those among `key_slots` that may hold the entries with this key and target; one at least.
  BlockRange SlotsOf(Term key, Term target, BlockRange key_slots) const;
  // The slot of `entry`, which must be among `slots`.
  size_t SlotOf(const Entry& entry, BlockRange slots) const;
  // The first row of `entries` that falls after `slot`, given that none before `begin` does.
  size_t EndOfSlot(const Entries& entries, size_t slot, size_t begin = 0) const {
    return slot + 1 == size() ? entries.size() : entries.LowerBound(bounds_[slot + 1], begin);
  }

 private:
  uint32_t SearchNodes(NodeId node, uint32_t low, uint32_t high) const;

  std::vector<Entry> bounds_;
  // For the slots that may hold node keys, which sort first: the greatest that each may hold.
  Buffer<NodeId> last_nodes_;
  // The first slot of the node `origin_ + (i << shift_)`, for i up to `last_ + 1`.
  Buffer<uint32_t> radix_;
  NodeId origin_ = 0;
  uint64_t last_ = 0;
  int shift_ = 0;
};

}  // namespace hopgraph::storage
