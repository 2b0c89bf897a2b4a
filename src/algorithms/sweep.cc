#include "algorithms/sweep.h"

namespace hopgraph::analytics {
namespace {

constexpr size_t kTurns = 16;

// Consecutive vertices, which are often neighbours, get different turns. Each sweep rotates each
// run of them anew, or two neighbours that share a turn could trade groups for ever.
size_t TurnOf(VertexId vertex, uint64_t sweep) {
  uint64_t mixed = vertex / kTurns * sweep * kGoldenRatio;
  mixed = (mixed ^ mixed >> 32) * kGoldenRatio;
  return (vertex + (mixed >> 32)) % kTurns;
}

}  // namespace

Sweeper::Sweeper(Worker& worker, const Graph& graph, const Vector<VertexId>& groups,
                 std::span<const double> by_vertex, std::span<const double> by_group)
    : worker_(worker),
      graph_(graph),
      groups_(groups),
      lookups_{by_vertex, groups, by_group},
      groups_before_(worker.memory()),
      due_(worker.memory()),
      tallies_(Tally::ByLane(worker)) {}

Vector<Vector<VertexId>> Sweeper::NextTurns() {
  const bool all = sweeps_ == 0 || !MarkAroundMoves();
  Vector<Vector<VertexId>> turns(kTurns, worker_.memory());
  for (const VertexId vertex : graph_.own()) {
    if (all || due_[vertex]) turns[TurnOf(vertex, sweeps_)].push_back(vertex);
  }
  due_.assign(groups_.size(), false);
  groups_before_ = groups_;
  ++sweeps_;
  return turns;
}

bool Sweeper::MarkAroundMoves() {
  constexpr size_t kFewestVerticesPerMove = 4;
  size_t moves = 0;
  Vector<VertexId> moved(worker_.memory());
  for (VertexId vertex = 0; vertex < groups_.size(); ++vertex) {
    if (groups_[vertex] == groups_before_[vertex]) continue;
    ++moves;
    if (graph_.Owns(vertex)) moved.push_back(vertex);
  }
  if (moves * kFewestVerticesPerMove > groups_.size()) return false;

  const Lookups<double> lookups{.by_neighbour = groups_};
  std::vector<Packet> packets = worker_.NewPackets();
  for (size_t i = 0; i < moved.size(); ++i) {
    for (const Adjacency& side : graph_.Along(Direction::kBoth)) lookups.Prefetch(side, moved, i);
    const VertexId vertex = moved[i];
    due_[vertex] = true;
    graph_.ForEachEdge(vertex, Direction::kBoth, [&](VertexId other, double /*weight*/) {
      if (due_[other] || groups_[other] == groups_[vertex]) return;
      due_[other] = true;
      if (!graph_.Owns(other)) Put(packets[graph_.partitioning.OwnerOf(other)], other);
    });
  }
  for (const Packet& packet : worker_.Exchange(std::move(packets))) {
    for (Unpacker in(packet); !in.done();) due_[in.Get<VertexId>()] = true;
  }
  return true;
}

}  // namespace hopgraph::analytics
