#pragma once

#include "hopgraph/worker.h"

namespace hopgraph::analytics {

inline constexpr uint32_t kUnreached = UINT32_MAX;

// Collective: for each own vertex, the fewest hops from any of `sources`. It stops at the nearest
// of `targets`. Both ascend.
Vector<uint32_t> Hops(Worker& worker, std::span<const VertexId> sources, Direction direction,
                      std::span<const VertexId> targets = {});

}  // namespace hopgraph::analytics
