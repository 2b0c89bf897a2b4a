#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace hopgraph {

// Includes both ends. It starts empty.
struct IdRange {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;

  uint64_t span() const { return highest - lowest; }
  IdRange With(std::span<const uint64_t> ids) const {
    IdRange wider = *this;
    for (const uint64_t id : ids) {
      wider.lowest = std::min(wider.lowest, id);
      wider.highest = std::max(wider.highest, id);
    }
    return wider;
  }
};

// An entry for each id of a range that grows: entries()[i] is that of base() + i.
template <class Entry>
class IdArray {
 public:
  bool empty() const { return entries_.empty(); }
  uint64_t base() const { return base_; }
  std::span<Entry> entries() { return {entries_.data(), entries_.size()}; }
  std::span<const Entry> entries() const { return entries_; }

  bool Covers(IdRange ids) const {
    return ids.lowest >= base_ && ids.highest - base_ < entries_.size();
  }

  // The range to grow to for `ids`. Slack on the side that grew keeps a moving range from copying
  // the array for every batch.
  IdRange RoomFor(IdRange ids) const {
    const uint64_t slack = ids.span() / (empty() ? 16 : 2);
    const uint64_t last = base_ + entries_.size() - 1;
    return {empty() || ids.lowest < base_ ? ids.lowest - std::min(ids.lowest, slack) : base_,
            empty() || ids.highest > last ? ids.highest + std::min(UINT64_MAX - ids.highest, slack)
                                          : last};
  }

  // `room` comes from RoomFor. The new entries are `blank`.
  void Grow(IdRange room, Entry blank) {
    Buffer<Entry> wider(room.span() + 1, blank);
    if (!empty()) std::ranges::copy(entries_, &wider[base_ - room.lowest]);
    base_ = room.lowest;
    entries_ = std::move(wider);
  }

 private:
  uint64_t base_ = 0;
  Buffer<Entry> entries_;
};

}  // namespace hopgraph
