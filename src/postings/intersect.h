#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bisect.h"
#include "base/buffer.h"

namespace hopgraph {

// The elements past the result that IntersectSorted may overwrite.
inline constexpr size_t kIntersectSlack = 16;

// Writes the values common to two strictly ascending lists to `out`, ascending, and returns their
// number. `out` needs room for the shorter list plus kIntersectSlack and must overlap neither.
// Uses the best SIMD target of this processor, and gallops when the sizes differ widely.
size_t IntersectSorted(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t* out);

// `list` ascends.
inline bool Holds(std::span<const uint64_t> list, uint64_t value) {
  const auto not_above = [&](size_t index) { return list[index] <= value; };
  return !list.empty() && list[LastWhere(0, list.size(), not_above)] == value;
}

// Appends `first` + i to `positions` for each values[i], in any order, that the ascending `list`
// holds.
void SelectMembers(std::span<const uint64_t> list, std::span<const uint64_t> values, uint32_t first,
                   Buffer<uint32_t>& positions);

}  // namespace hopgraph
