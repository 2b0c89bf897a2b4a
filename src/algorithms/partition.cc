// Balanced label propagation: parts of about equal size with few edges between them.
#include <map>

#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "algorithms/louvain.h"
#include "algorithms/sweep.h"

namespace hopgraph::analytics {
namespace {

// Equal parts that cut few communities. From a random start, propagation stalls at a far worse cut.
Vector<VertexId> CutAlongCommunities(Worker& worker, uint64_t part_count) {
  const VertexId count = worker.graph().vertex_count();
  Vector<VertexId> parts = Louvain(worker, kLouvainLevels, Identity(worker, count));
  Vector<uint64_t> next_place(count, worker.memory());
  for (const VertexId community : parts) ++next_place[community];
  std::exclusive_scan(next_place.begin(), next_place.end(), next_place.begin(), uint64_t{0});
  for (VertexId& part : parts) part = next_place[part]++ * part_count / count;
  return parts;
}

// Makes the moves of one sweep, and keeps the sizes level.
class Leveller {
 public:
  // `lightest_last` lists every vertex.
  Leveller(Worker& worker, const Vector<double>& strengths, const Vector<VertexId>& lightest_last,
           Vector<VertexId>& parts)
      : strengths_(strengths),
        parts_(parts),
        spare_(static_cast<size_t>(worker.argument("parts").value), worker.memory()),
        sizes_(spare_.size(), worker.memory()),
        even_(static_cast<double>(parts.size()) / static_cast<double>(spare_.size())),
        slack_(worker.argument("slack").value),
        taken_(parts.size(), worker.memory()),
        waiting_(worker.memory()) {
    for (const VertexId vertex : lightest_last) {
      spare_[parts[vertex]].push_back(vertex);
      ++sizes_[parts[vertex]];
    }
  }

  // Returns whether the vertex has moved. If not, it waits for a move in the other direction.
  bool Apply(const Move& move) {
    if (std::exchange(taken_[move.vertex], 1) != 0) return false;
    const VertexId from = parts_[move.vertex];
    if (sizes_[move.to] + 1 <= even_ * (1 + slack_) && sizes_[from] - 1 >= even_ * (1 - slack_)) {
      ++sizes_[move.to];
      --sizes_[from];
    } else if (const VertexId partner = TakePartner(from, move); partner != kNoVertex) {
      parts_[partner] = from;
    } else {
      waiting_.emplace(std::pair(from, move.to), move.vertex);
      return false;
    }
    parts_[move.vertex] = move.to;
    return true;
  }

 private:
  // One that wants to go the other way, or else one whose edges weigh less than the move gains.
  VertexId TakePartner(VertexId from, const Move& move) {
    const std::pair back(move.to, from);
    if (const auto wish = waiting_.lower_bound(back);
        wish != waiting_.end() && wish->first == back) {
      return waiting_.extract(wish).mapped();
    }
    Vector<VertexId>& spare = spare_[move.to];
    while (!spare.empty() && taken_[spare.back()] != 0) spare.pop_back();
    if (spare.empty() || strengths_[spare.back()] >= move.gain) return kNoVertex;
    taken_[spare.back()] = 1;
    return spare.back();
  }

  const Vector<double>& strengths_;
  Vector<VertexId>& parts_;
  Vector<Vector<VertexId>> spare_;  // By part.
  Vector<uint32_t> sizes_;
  const double even_;
  const double slack_;
  Vector<uint8_t> taken_;  // It has moved or is waiting.
  std::pmr::multimap<std::pair<VertexId, VertexId>, VertexId> waiting_;
};

void Partition(Worker& worker) {
  Vector<VertexId> parts =
      CutAlongCommunities(worker, static_cast<uint64_t>(worker.argument("parts").value));
  const Vector<double> strengths = Strengths(worker, worker.graph());
  Vector<VertexId> lightest_last = Identity(worker, parts.size());
  std::ranges::stable_sort(lightest_last, std::greater(),
                           [&](VertexId vertex) { return strengths[vertex]; });

  const auto weight_inside = [](VertexId /*vertex*/, Tally::Entry entry) { return entry.sum; };
  Sweeper sweeper(worker, worker.graph(), parts);
  bool moved = true;
  for (double steps = worker.argument("steps").value; moved && steps > 0; --steps) {
    moved = false;
    Leveller leveller(worker, strengths, lightest_last, parts);
    sweeper.Sweep(weight_inside, [&](Vector<Move> moves) {
      std::ranges::stable_sort(moves, std::greater(), &Move::gain);
      for (const Move& move : moves) moved |= leveller.Apply(move);
    });
  }
  EmitEach(worker, [&](VertexId vertex, Rows& rows) { rows.Add(vertex, parts[vertex]); });
}

}  // namespace

void AddPartition(std::vector<Algorithm>& all) {
  using enum Parameter::Type;
  all.push_back({.name = "partition",
                 .shape = Shape::kWeighted,
                 .parameters = {{"parts", kInteger, 2, 1, 1 << 20},
                                {"steps", kInteger, 20},
                                {"slack", kNumber, 0.03, 0, 1}},
                 .results = {{"vertex"}, {"part", ResultType::kInteger}},
                 .run = Partition});
}

}  // namespace hopgraph::analytics
