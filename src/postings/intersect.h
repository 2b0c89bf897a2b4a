#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hopgraph {

// The elements past the result that IntersectSorted may overwrite.
inline constexpr size_t kIntersectSlack = 16;

// Writes the values common to two strictly ascending lists to `out`, ascending, and returns their
// number. `out` needs room for the shorter list plus kIntersectSlack and must overlap neither.
// Uses the best SIMD target of this processor, and gallops when the sizes differ widely.
size_t IntersectSorted(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t* out);

}  // namespace hopgraph
