#pragma once

#include "hopgraph/worker.h"

namespace hopgraph::analytics {

inline constexpr uint32_t kUnreached = UINT32_MAX;

// Both spans ascend.
struct HopSearch {
  std::span<const VertexId> sources;
  std::span<const VertexId> targets;  // It stops at the nearest.
  Direction direction = Direction::kOut;
  uint32_t most_hops = kUnreached;
};

// Collective: for each own vertex, the fewest hops from any source.
Vector<uint32_t> Hops(Worker& worker, const HopSearch& search);

}  // namespace hopgraph::analytics
