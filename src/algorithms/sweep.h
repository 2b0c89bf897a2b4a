// One pass of a local search in which each vertex may move to another group, and every worker keeps
// all vertices' groups.
#pragma once

#include "algorithms/tally.h"

namespace hopgraph::analytics {

struct Move {
  VertexId vertex = kNoVertex;
  VertexId to = 0;
  double gain = 0;  // The weight of its edges into the new group, less that into the old.
};

// Collective. `score(vertex, entry)` rates a group by the weight of the vertex's edges into it, and
// a vertex asks to move if another rates higher than its own. `apply(moves)` gets everyone's, in
// the same order on any number of workers, and changes `groups`. Vertices that decide at once can
// undo each other, so they go in turns.
template <class Score, class Apply>
void Sweep(Worker& worker, const Graph& graph, const Vector<VertexId>& groups, Score score,
           Apply apply) {
  constexpr size_t kTurns = 16;
  std::vector<Tally> tallies = Tally::ByLane(worker);
  const auto propose = [&](VertexId vertex, Tally& tally) -> Move {
    tally.Reset(graph.Degree(vertex, Direction::kBoth) + 1);
    graph.ForEachEdge(vertex, Direction::kBoth, [&](VertexId other, double weight) {
      if (other != vertex) tally[groups[other]] += weight;
    });
    const Tally::Entry own{groups[vertex], tally[groups[vertex]]};
    const Tally::Entry best = tally.Best([&](Tally::Entry entry) { return score(vertex, entry); });
    if (score(vertex, best) <= score(vertex, own)) return {};
    return {vertex, best.key, best.sum - own.sum};
  };
  Vector<Move> moves(worker.memory());
  for (size_t turn = 0; turn < kTurns; ++turn) {
    const size_t skipped = (turn - graph.first) % kTurns;
    moves.resize((graph.count + kTurns - 1 - skipped) / kTurns);
    ForEachRun(worker, moves.size(), [&](size_t begin, size_t end, size_t lane) {
      for (size_t i = begin; i < end; ++i) {
        moves[i] = propose(graph.first + skipped + i * kTurns, tallies[lane]);
      }
    });
    std::erase_if(moves, [](const Move& move) { return move.vertex == kNoVertex; });
    apply(AllGather(worker, moves));
  }
}

}  // namespace hopgraph::analytics
