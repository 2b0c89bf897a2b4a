#pragma once

#include "hopgraph/graph.h"

namespace hopgraph::analytics {

// What a loop over scattered vertices looks up beside their lists. Each read depends on the one
// before, so without help it waits for memory several times for every edge.
template <class T>
struct Lookups {
  std::span<const double> by_vertex;       // For the vertex itself; or empty.
  std::span<const uint32_t> by_neighbour;  // For each neighbour.
  std::span<const T> by_entry;             // For each entry of `by_neighbour` that lies within it.

  // For a loop that is at vertices[at], fetches each stage for a different vertex to come. Unless
  // it is inlined, the compiler drops the call as one without effect.
  template <class Vertices>
  [[gnu::always_inline, gnu::flatten]] void Prefetch(const Lists<VertexId>& lists,
                                                     const Vertices& vertices, size_t at) const {
    constexpr size_t kCachedVertices = 1 << 17;
    constexpr size_t kMostNeighbours = 32;
    constexpr size_t kStep = 4;
    if (by_neighbour.size() <= kCachedVertices || at + 4 * kStep >= vertices.size()) return;
    const auto list_of = [&](size_t steps) {
      const std::span<const VertexId> list = lists[vertices[at + steps * kStep]];
      return list.first(std::min(list.size(), kMostNeighbours));
    };
    const VertexId farthest = vertices[at + 4 * kStep];
    if (!by_vertex.empty()) __builtin_prefetch(&by_vertex[farthest]);
    __builtin_prefetch(&lists.offsets[farthest - lists.first]);
    const std::span<const VertexId> list = list_of(3);
    __builtin_prefetch(list.data());
    __builtin_prefetch(list.data() + list.size());
    for (const VertexId other : list_of(2)) __builtin_prefetch(&by_neighbour[other]);
    if (by_entry.empty()) return;
    for (const VertexId other : list_of(1)) {
      __builtin_prefetch(&by_entry[std::min<size_t>(by_neighbour[other], by_entry.size() - 1)]);
    }
  }
};

}  // namespace hopgraph::analytics
