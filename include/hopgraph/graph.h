// The graph that an algorithm runs on, as one worker holds it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <ranges>
#include <span>
#include <vector>

namespace hopgraph::analytics {

// Vertices are numbered from 0 by falling degree, so that the hot ones share cache lines.
using VertexId = uint32_t;
inline constexpr VertexId kNoVertex = UINT32_MAX;

// Give it Worker::memory(), and it counts against the memory budget.
template <class T>
using Vector = std::pmr::vector<T>;

using VertexRange = std::ranges::iota_view<VertexId, VertexId>;

// A list for each vertex from `first` on.
template <class T>
struct Lists {
  Lists(VertexId first_vertex, std::pmr::memory_resource* memory)
      : first(first_vertex), offsets(1, memory), items(memory) {}

  size_t size(VertexId vertex) const {
    return offsets[vertex - first + 1] - offsets[vertex - first];
  }
  std::span<const T> operator[](VertexId vertex) const {
    return {items.data() + offsets[vertex - first], size(vertex)};
  }
  // Makes a list of the items added since the last call.
  void EndList() { offsets.push_back(items.size()); }

  VertexId first;
  Vector<uint64_t> offsets;
  Vector<T> items;
};

// The far ends of edges, ascending. An end repeats only with another weight.
struct Adjacency : Lists<VertexId> {
  Adjacency(VertexId first_vertex, std::pmr::memory_resource* memory)
      : Lists(first_vertex, memory), weights(memory) {}

  // Calls visit(end, weight) for each edge of the vertex.
  template <class Visit>
  void ForEach(VertexId vertex, Visit visit) const {
    const uint64_t begin = offsets[vertex - first];
    const uint64_t end = offsets[vertex - first + 1];
    if (weights.empty()) {
      for (const VertexId far : (*this)[vertex]) visit(far, 1.0);
    } else {
      for (uint64_t edge = begin; edge < end; ++edge) visit(items[edge], weights[edge]);
    }
  }

  Vector<double> weights;  // One for each item, finite and not negative; or none, if all are 1.
};

// Which worker owns which run of vertices.
struct Partitioning {
  size_t workers() const { return bounds.size() - 1; }
  VertexId vertex_count() const { return bounds.back(); }
  VertexRange Of(size_t worker) const { return {bounds[worker], bounds[worker + 1]}; }
  size_t OwnerOf(VertexId vertex) const {
    return std::ranges::upper_bound(bounds, vertex) - bounds.begin() - 1;
  }

  std::vector<VertexId> bounds;
};

enum class Direction : uint8_t { kOut, kIn, kBoth };

constexpr Direction Opposite(Direction direction) {
  if (direction == Direction::kBoth) return direction;
  return direction == Direction::kOut ? Direction::kIn : Direction::kOut;
}

// The edges at both ends of the vertices that one worker owns.
struct Graph {
  Graph(Partitioning all, size_t worker, bool is_undirected, std::pmr::memory_resource* memory)
      : partitioning(std::move(all)),
        first(partitioning.bounds[worker]),
        count(partitioning.bounds[worker + 1] - first),
        undirected(is_undirected),
        sides{Adjacency(first, memory), Adjacency(first, memory)} {}

  VertexId vertex_count() const { return partitioning.vertex_count(); }
  VertexRange own() const { return {first, first + count}; }
  bool Owns(VertexId vertex) const { return vertex - first < count; }

  const Adjacency& out() const { return sides[0]; }
  const Adjacency& in() const { return sides[undirected ? 0 : 1]; }
  // With kBoth, a neighbour that is linked both ways in a directed graph comes twice.
  std::span<const Adjacency> Along(Direction direction) const {
    if (direction == Direction::kBoth && !undirected) return sides;
    return {direction == Direction::kIn ? &in() : &out(), 1};
  }
  size_t Degree(VertexId vertex, Direction direction) const {
    size_t degree = 0;
    for (const Adjacency& side : Along(direction)) degree += side.size(vertex);
    return degree;
  }
  // Calls visit(neighbour, weight) for each edge of an own vertex.
  template <class Visit>
  void ForEachEdge(VertexId vertex, Direction direction, Visit visit) const {
    for (const Adjacency& side : Along(direction)) side.ForEach(vertex, visit);
  }

  Partitioning partitioning;
  VertexId first;  // Of the own vertices, as is `count`.
  VertexId count;
  bool undirected;     // Then sides[0] lists each edge at both ends, and sides[1] is unused.
  Adjacency sides[2];  // Out and in.
};

}  // namespace hopgraph::analytics
