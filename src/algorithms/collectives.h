// Collective steps that several algorithms share.
#pragma once

#include <limits>
#include <numeric>

#include "hopgraph/worker.h"

namespace hopgraph::analytics {

// 0 to `count` - 1.
inline Vector<VertexId> Identity(Worker& worker, size_t count) {
  Vector<VertexId> ids(count, worker.memory());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

// Each vertex's place in Worker::by_name.
inline Vector<VertexId> RanksByName(Worker& worker) {
  const std::span<const VertexId> order = worker.by_name();
  Vector<VertexId> ranks(order.size(), worker.memory());
  for (VertexId rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// Returns a sum of weights, or throws if it has overflowed.
inline double CheckedSum(double sum) {
  if (std::isinf(sum)) throw std::range_error("the weights are too large to add up");
  return sum;
}

// The weight of every vertex's edges.
inline Vector<double> Strengths(Worker& worker, const Graph& graph) {
  Vector<double> own(graph.count, worker.memory());
  ForEachVertex(worker, graph.own(), [&](VertexId vertex, size_t /*lane*/) {
    double sum = 0;
    graph.ForEachEdge(vertex, Direction::kBoth, [&](VertexId, double weight) { sum += weight; });
    own[vertex - graph.first] = sum;
  });
  return AllGather(worker, own);
}

// The sizes of all vertices' lists, from those of the own ones.
template <class T>
Vector<uint32_t> AllSizes(Worker& worker, const Lists<T>& own) {
  Vector<uint32_t> sizes(worker.memory());
  for (const VertexId vertex : worker.graph().own()) sizes.push_back(own.size(vertex));
  return AllGather(worker, sizes);
}

// The lists of all vertices, from those of the own ones.
template <class T>
Lists<T> AllLists(Worker& worker, const Lists<T>& own) {
  Lists<T> all(0, worker.memory());
  for (const uint32_t size : AllSizes(worker, own))
    all.offsets.push_back(all.offsets.back() + size);
  all.items = AllGather(worker, own.items);
  return all;
}

// Adds up what every lane of every worker has counted for each vertex, for the own vertices.
template <class T>
Vector<T> SumAtOwners(Worker& worker, Vector<Vector<T>> lanes) {
  const Graph& graph = worker.graph();
  const auto add = [](std::span<const T> from, Vector<T>& to) {
    for (size_t i = 0; i < from.size(); ++i) to[i] += from[i];
  };
  for (; lanes.size() > 1; lanes.pop_back()) add(lanes.back(), lanes[0]);
  std::vector<Packet> packets = worker.NewPackets();
  for (size_t peer = 0; peer < packets.size(); ++peer) {
    PutArray(packets[peer], std::span(lanes[0]).subspan(graph.partitioning.bounds[peer],
                                                        graph.partitioning.Of(peer).size()));
  }
  Vector<T> sums(graph.count, worker.memory());
  for (const Packet& packet : worker.Exchange(std::move(packets))) {
    add(Unpacker(packet).GetArray<T>(), sums);
  }
  return sums;
}

// A zero for each lane and vertex.
template <class T>
Vector<Vector<T>> ZerosByLane(Worker& worker) {
  Vector<Vector<T>> lanes(worker.lanes(), worker.memory());
  for (Vector<T>& lane : lanes) lane.resize(worker.graph().vertex_count());
  return lanes;
}

// Maps the least of all workers' scores to 0 and the greatest to 1; or all to 0 if they are equal.
inline void Normalise(Worker& worker, Vector<double>& scores) {
  struct Range {
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
  };
  const auto cover = [](Range a, Range b) {
    return Range{std::min(a.least, b.least), std::max(a.most, b.most)};
  };
  Range range;
  for (const double score : scores) range = cover(range, {score, score});
  const auto [least, most] = AllReduce(worker, range, cover);
  for (double& score : scores) score = most > least ? (score - least) / (most - least) : 0;
}

}  // namespace hopgraph::analytics
