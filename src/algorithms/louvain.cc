#include "algorithms/louvain.h"

#include <array>

#include "algorithms/collectives.h"
#include "algorithms/sweep.h"
#include "base/sort.h"

namespace hopgraph::analytics {
namespace {

// The part of all strength that each community has.
class Shares {
 public:
  Shares(Worker& worker, const Graph& graph, const Vector<VertexId>& communities)
      : strengths_(Strengths(worker, graph)),
        total_(CheckedSum(std::reduce(strengths_.begin(), strengths_.end()))),
        sums_(communities.size(), worker.memory()) {
    for (size_t vertex = 0; vertex < sums_.size(); ++vertex) {
      sums_[communities[vertex]] += strengths_[vertex];
    }
  }

  double total() const { return total_; }
  std::span<const double> strengths() const { return strengths_; }
  std::span<const double> sums() const { return sums_; }
  double Of(VertexId community) const { return sums_[community] / total_; }
  // The weight that the vertex's edges into the community would have if all were placed at random.
  double Expected(VertexId vertex, VertexId community, bool is_member) const {
    return strengths_[vertex] *
           ((sums_[community] - (is_member ? strengths_[vertex] : 0)) / total_);
  }
  void Move(VertexId vertex, VertexId from, VertexId to) {
    sums_[from] -= strengths_[vertex];
    sums_[to] += strengths_[vertex];
  }

 private:
  const Vector<double> strengths_;
  const double total_;
  Vector<double> sums_;
};

void MoveVertices(Worker& worker, const Graph& graph, Vector<VertexId>& communities) {
  constexpr int kMostSweeps = 32;
  constexpr double kLeastModularityGain = 1e-5;
  Shares shares(worker, graph, communities);
  if (shares.total() == 0) return;
  Vector<uint32_t> sizes(communities.size(), worker.memory());
  for (const VertexId community : communities) ++sizes[community];
  const auto score = [&](VertexId vertex, Tally::Entry entry) {
    return entry.sum - shares.Expected(vertex, entry.key, communities[vertex] == entry.key);
  };
  Sweeper sweeper(worker, graph, communities, shares.strengths(), shares.sums());
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    double gained = 0;
    // The moves before one may have emptied its community, or made that too large.
    sweeper.Sweep(score, [&](const Vector<Move>& moves) {
      for (const auto [vertex, to, weight] : moves) {
        const VertexId from = communities[vertex];
        const double gain =
            weight - shares.Expected(vertex, to, false) + shares.Expected(vertex, from, true);
        if (gain <= 0 || sizes[to] == 0) continue;
        gained += gain;
        shares.Move(vertex, from, to);
        --sizes[from];
        ++sizes[communities[vertex] = to];
      }
    });
    if (2 * gained / shares.total() < kLeastModularityGain) return;
  }
}

// Numbers the communities from 0, in the order of their first members, and returns their count.
VertexId Compact(Worker& worker, Vector<VertexId>& communities) {
  Vector<VertexId> numbers(communities.size(), kNoVertex, worker.memory());
  VertexId count = 0;
  for (VertexId& community : communities) {
    if (numbers[community] == kNoVertex) numbers[community] = count++;
    community = numbers[community];
  }
  return count;
}

// For each worker of `coarse`, the weights from its communities to others, as far as the own
// vertices give them: both communities above, and the weight's bits below.
std::vector<Packet> EdgesBetween(Worker& worker, const Graph& graph,
                                 const Vector<VertexId>& communities, const Partitioning& coarse) {
  Lists<VertexId> members(0, worker.memory());
  members.offsets.resize(size_t{coarse.vertex_count()} + 1);
  for (const VertexId vertex : graph.own()) ++members.offsets[communities[vertex]];
  std::inclusive_scan(members.offsets.begin(), members.offsets.end(), members.offsets.begin());
  members.items.resize(graph.count);
  for (const VertexId vertex : graph.own())
    members.items[--members.offsets[communities[vertex]]] = vertex;

  std::vector<Tally> tallies = Tally::ByLane(worker);
  std::vector<Packet> packets = worker.NewPackets();
  for (size_t peer = 0; peer < packets.size(); ++peer) {
    std::vector found = Worker::Several<Packet>(worker.lanes(), worker.memory());
    ForEachVertex(worker, coarse.Of(peer), [&](VertexId community, size_t lane) {
      size_t edges = 0;
      for (const VertexId vertex : members[community])
        edges += graph.Degree(vertex, Direction::kBoth);
      Tally& tally = tallies[lane];
      tally.Reset(std::min<size_t>(edges, coarse.vertex_count()));
      for (const VertexId vertex : members[community]) {
        graph.ForEachEdge(vertex, Direction::kBoth, [&](VertexId other, double weight) {
          tally[communities[other]] += weight;
        });
      }
      for (const auto [other, weight] : tally.entries()) {
        Put(found[lane],
            std::array{std::bit_cast<uint64_t>(weight), uint64_t{community} << 32 | other});
      }
    });
    for (const Packet& part : found) packets[peer] += part;
  }
  return packets;
}

// The graph whose vertices are the `count` communities.
Graph Coarsen(Worker& worker, const Graph& graph, const Vector<VertexId>& communities,
              VertexId count) {
  Partitioning partitioning;
  for (size_t peer = 0; peer <= worker.workers(); ++peer) {
    partitioning.bounds.push_back(count * peer / worker.workers());
  }
  Vector<WideKey> edges(worker.memory());
  for (const Packet& packet :
       worker.Exchange(EdgesBetween(worker, graph, communities, partitioning))) {
    edges.reserve(edges.size() + packet.size() / sizeof(WideKey));
    for (Unpacker in(packet); !in.done();)
      edges.push_back({in.Get<uint64_t>(), in.Get<uint64_t>()});
  }
  SortWideKeys(edges);
  Graph coarse(std::move(partitioning), worker.index(), /*is_undirected=*/true, worker.memory());
  Adjacency& side = coarse.sides[0];
  auto edge = edges.begin();
  for (const VertexId community : coarse.own()) {
    for (; edge != edges.end() && edge->high >> 32 == community; ++edge) {
      if (edge == edges.begin() || edge->high != edge[-1].high) {
        side.items.push_back(static_cast<VertexId>(edge->high));
        side.weights.push_back(0);
      }
      side.weights.back() += std::bit_cast<double>(edge->low);
    }
    side.EndList();
  }
  return coarse;
}

}  // namespace

Vector<VertexId> Louvain(Worker& worker, size_t levels, Vector<VertexId> start) {
  if (levels == 0) return start;
  Vector<VertexId> merged_into = Identity(worker, start.size());
  Vector<VertexId> communities = std::move(start);
  std::optional<Graph> coarse;
  while (true) {
    const Graph& graph = coarse ? *coarse : worker.graph();
    MoveVertices(worker, graph, communities);
    const VertexId count = Compact(worker, communities);
    for (VertexId& vertex : merged_into) vertex = communities[vertex];
    if (count == graph.vertex_count() || --levels == 0) break;
    coarse = Coarsen(worker, graph, communities, count);
    communities = Identity(worker, count);
  }
  if (!coarse) return merged_into;
  coarse.reset();
  // Merging has carried some vertices into a community that they would not choose.
  MoveVertices(worker, worker.graph(), merged_into);
  Compact(worker, merged_into);
  return merged_into;
}

double Modularity(Worker& worker, const Vector<VertexId>& communities) {
  const Graph& graph = worker.graph();
  const Shares shares(worker, graph, communities);
  if (shares.total() == 0) return 0;
  double inside = 0;
  for (const VertexId vertex : graph.own()) {
    graph.ForEachEdge(vertex, Direction::kBoth, [&](VertexId other, double weight) {
      if (communities[other] == communities[vertex]) inside += weight;
    });
  }
  double modularity = AllReduce(worker, inside) / shares.total();
  for (VertexId community = 0; community < communities.size(); ++community) {
    modularity -= shares.Of(community) * shares.Of(community);
  }
  return modularity;
}

}  // namespace hopgraph::analytics
