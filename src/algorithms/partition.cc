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

void Partition(Worker& worker) {
  const auto part_count = static_cast<uint64_t>(worker.argument("parts").value);
  const double slack = worker.argument("slack").value;
  Vector<VertexId> parts = CutAlongCommunities(worker, part_count);
  Vector<uint32_t> sizes(part_count, worker.memory());
  for (const VertexId part : parts) ++sizes[part];
  const double even = static_cast<double>(parts.size()) / static_cast<double>(part_count);

  const auto weight_inside = [](VertexId /*vertex*/, Tally::Entry entry) { return entry.sum; };
  bool moved = true;
  for (double steps = worker.argument("steps").value; moved && steps > 0; --steps) {
    moved = false;
    // A move that the sizes forbid waits for one in the other direction.
    std::pmr::multimap<std::pair<VertexId, VertexId>, VertexId> waiting(worker.memory());
    Sweep(worker, worker.graph(), parts, weight_inside, [&](Vector<Move> moves) {
      std::ranges::stable_sort(moves, std::greater(), &Move::gain);
      for (const auto [vertex, to, gain] : moves) {
        const VertexId from = parts[vertex];
        if (sizes[to] + 1 <= even * (1 + slack) && sizes[from] - 1 >= even * (1 - slack)) {
          ++sizes[to];
          --sizes[from];
        } else if (const auto partner = waiting.lower_bound({to, from});
                   partner != waiting.end() && partner->first == std::pair(to, from)) {
          parts[partner->second] = from;
          waiting.erase(partner);
        } else {
          waiting.emplace(std::pair(from, to), vertex);
          continue;
        }
        parts[vertex] = to;
        moved = true;
      }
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
