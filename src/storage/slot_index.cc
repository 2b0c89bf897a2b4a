#include "storage/slot_index.h"

#include <bit>
#include <limits>

#include "base/bisect.h"

namespace hopgraph::storage {

SlotIndex::SlotIndex(std::vector<Entry> bounds) : bounds_(std::move(bounds)) {
  constexpr size_t kHintsPerSlot = 4;
  bounds_.front() = {};
  for (size_t next = 1; next < size() && bounds_[next].key.kind == Kind::kNode; ++next) {
    last_nodes_.push_back(bounds_[next].key.payload - (bounds_[next].target.bound() ? 0 : 1));
  }
  if (!last_nodes_.empty()) {
    origin_ = last_nodes_.front();
    const uint64_t span = last_nodes_.back() - origin_;
    shift_ = static_cast<int>(std::bit_width(span / (kHintsPerSlot * last_nodes_.size())));
    last_ = span >> shift_;
  }
  last_nodes_.push_back(std::numeric_limits<NodeId>::max());
  uint32_t slot = 0;
  for (uint64_t i = 0; i <= last_; ++i) {
    while (last_nodes_[slot] < origin_ + (i << shift_)) ++slot;
    radix_.push_back(slot);
  }
  radix_.push_back(static_cast<uint32_t>(last_nodes_.size() - 1));
}

size_t SlotIndex::bytes() const {
  return bounds_.capacity() * sizeof(Entry) + last_nodes_.capacity() * sizeof(NodeId) +
         radix_.capacity() * sizeof(uint32_t);
}

uint32_t SlotIndex::SearchNodes(NodeId node, uint32_t low, uint32_t high) const {
  return static_cast<uint32_t>(
      PartitionPoint(low, high, [&](size_t slot) { return last_nodes_[slot] < node; }));
}

BlockRange SlotIndex::SlotsOf(Term key) const {
  const size_t first =
      key.kind == Kind::kNode ? FirstSlotOf(key.payload) : SlotOf({key, {}, {}}, {0, size()});
  const auto continues = [&](size_t slot) { return bounds_[slot].key == key; };
  if (first + 1 == size() || !continues(first + 1)) return {first, first + 1};
  return {first, PartitionPoint(first + 1, size(), continues)};
}

BlockRange SlotIndex::SlotsOf(Term key, Term target, BlockRange key_slots) const {
  const size_t first = SlotOf({key, target, {}}, key_slots);
  size_t end = first + 1;
  while (end < key_slots.end && bounds_[end].target == target) ++end;
  return {first, end};
}

size_t SlotIndex::SlotOf(const Entry& entry, BlockRange slots) const {
  const auto starts_by_entry = [&](size_t slot) { return bounds_[slot] <= entry; };
  return PartitionPoint(slots.begin + 1, slots.end, starts_by_entry) - 1;
}

}  // namespace hopgraph::storage
