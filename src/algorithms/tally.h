#pragma once

#include <bit>

#include "hopgraph/detail/traits.h"

namespace hopgraph::analytics {

// A product with this has well mixed upper bits.
inline constexpr uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;

// Sums by key over one vertex's surroundings, in memory that is no larger than those.
class alignas(detail::kCacheLine) Tally {
 public:
  struct Entry {
    VertexId key;
    double sum;
  };

  // One for each lane.
  static std::vector<Tally> ByLane(Worker& worker) {
    return Worker::Several<Tally>(worker.lanes(), worker.memory());
  }
  explicit Tally(std::pmr::memory_resource* memory) : slots_(memory), entries_(memory) {}

  // Empties it, for at most `keys` distinct keys.
  void Reset(size_t keys) {
    slots_.assign(std::bit_ceil(2 * keys + 2), kNoVertex);
    shift_ = std::countl_zero(slots_.size()) + 1;
    entries_.clear();
  }
  double& operator[](VertexId key) {
    size_t slot = key * kGoldenRatio >> shift_;
    for (; slots_[slot] != kNoVertex; slot = (slot + 1) & (slots_.size() - 1)) {
      if (entries_[slots_[slot]].key == key) return entries_[slots_[slot]].sum;
    }
    slots_[slot] = entries_.size();
    return entries_.emplace_back(Entry{key, 0}).sum;
  }
  // Once these are reordered, only Reset may follow.
  std::span<Entry> entries() { return entries_; }

  // The entry that `score` likes best, and of those the one with the least key. There must be one.
  template <class Score>
  Entry Best(Score score) const {
    Entry best = entries_[0];
    double most = score(best);
    for (const Entry entry : std::span(entries_).subspan(1)) {
      const double rating = score(entry);
      if (rating < most || (rating == most && entry.key > best.key)) continue;
      best = entry;
      most = rating;
    }
    return best;
  }
  Entry Largest() const {
    return Best([](Entry entry) { return entry.sum; });
  }

 private:
  Vector<uint32_t> slots_;
  Vector<Entry> entries_;
  int shift_ = 0;
};

}  // namespace hopgraph::analytics
