// A local search in which each vertex may move to another group, and every worker keeps all
// vertices' groups.
#pragma once

#include "algorithms/prefetch.h"
#include "algorithms/tally.h"

namespace hopgraph::analytics {

struct Move {
  VertexId vertex = kNoVertex;
  VertexId to = 0;
  double gain = 0;  // The weight of its edges into the new group, less that into the old.
};

// The first sweep visits every vertex. A later one need visit only those that have asked to move or
// have moved in the sweep before, or whose neighbour has gone to a group other than theirs.
class Sweeper {
 public:
  // All must outlive it. The last two are what the score looks up, if anything.
  Sweeper(Worker& worker, const Graph& graph, const Vector<VertexId>& groups,
          std::span<const double> by_vertex = {}, std::span<const double> by_group = {});

  // Collective. `score(vertex, entry)` rates a group by the weight of the vertex's edges into it,
  // and a vertex asks to move if another rates higher than its own. `apply(moves)` gets everyone's,
  // in the same order on any number of workers, and changes the groups. Vertices that decide at
  // once can undo each other, so they go in turns.
  template <class Score, class Apply>
  void Sweep(Score score, Apply apply) {
    Vector<Move> moves(worker_.memory());
    for (const Vector<VertexId>& turn : NextTurns()) {
      moves.resize(turn.size());
      ForEachRun(worker_, turn.size(), [&](size_t begin, size_t end, size_t lane) {
        for (size_t i = begin; i < end; ++i) {
          for (const Adjacency& side : graph_.Along(Direction::kBoth)) {
            lookups_.Prefetch(side, turn, i);
          }
          moves[i] = Propose(turn[i], score, tallies_[lane]);
        }
      });
      std::erase_if(moves, [](const Move& move) { return move.vertex == kNoVertex; });
      for (const Move& move : moves) due_[move.vertex] = true;
      apply(AllGather(worker_, moves));
    }
  }

 private:
  template <class Score>
  [[gnu::flatten]] Move Propose(VertexId vertex, Score score, Tally& tally) const {
    Tally::Entry own{groups_[vertex], 0};
    tally.Reset(graph_.Degree(vertex, Direction::kBoth));
    graph_.ForEachEdge(vertex, Direction::kBoth, [&](VertexId other, double weight) {
      if (groups_[other] != own.key) {
        tally[groups_[other]] += weight;
      } else if (other != vertex) {
        own.sum += weight;
      }
    });
    if (tally.entries().empty()) return {};
    const Tally::Entry best = tally.Best([&](Tally::Entry entry) { return score(vertex, entry); });
    if (score(vertex, best) <= score(vertex, own)) return {};
    return {vertex, best.key, best.sum - own.sum};
  }

  // Collective: the own vertices that are due, ascending within each turn.
  Vector<Vector<VertexId>> NextTurns();
  // Collective. Returns false, and marks nothing, if so many have moved that all may as well be
  // due.
  bool MarkAroundMoves();

  Worker& worker_;
  const Graph& graph_;
  const Vector<VertexId>& groups_;
  const Lookups<double> lookups_;
  Vector<VertexId> groups_before_;  // As the last sweep found them.
  Vector<bool> due_;                // By vertex.
  std::vector<Tally> tallies_;
  uint64_t sweeps_ = 0;
};

}  // namespace hopgraph::analytics
