// Hops from a set of sources.
#include "algorithms/searches.h"

#include "algorithms/built_in.h"
#include "hopgraph/vertex_program.h"

namespace hopgraph::analytics {
namespace {

struct BreadthFirst : HopSearch {
  using Value = uint32_t;
  enum class Message : uint8_t { kNone, kReached };
  static constexpr Message kEmptyInbox = Message::kNone;
  static void Combine(Message& inbox, Message message) { inbox = message; }
  static constexpr bool kAnyBroadcastWillDo = true;

  struct Aggregates {
    bool at_target = false;
    void Merge(const Aggregates& other) { at_target |= other.at_target; }
  };

  static Value Initial(VertexId /*vertex*/) { return kUnreached; }
  void Compute(Vertex<BreadthFirst>& vertex) const {
    if (vertex.superstep() == 0 && !std::ranges::binary_search(sources, vertex.id())) {
      return vertex.VoteToHalt();
    }
    vertex.value() = vertex.superstep();
    vertex.aggregates().at_target |= std::ranges::binary_search(targets, vertex.id());
    vertex.Broadcast(Message::kReached);
    vertex.Retire();
  }
  Next Master(const Superstep& step, const Aggregates& found) const {
    return found.at_target || step.number == most_hops ? Next::kStop : Next::kContinue;
  }
};

void Bfs(Worker& worker) {
  const Vector<uint32_t> hops = Hops(worker, {.sources = worker.seeds("source")});
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    const uint32_t own = hops[vertex - worker.graph().first];
    if (own != kUnreached) rows.Add(vertex, own);
  });
}

void Connectivity(Worker& worker) {
  const Graph& graph = worker.graph();
  const std::span<const VertexId> targets = worker.seeds("target");
  const Vector<uint32_t> hops =
      Hops(worker, {.sources = worker.seeds("source"), .targets = targets});
  uint32_t fewest = kUnreached;
  for (const VertexId target : targets) {
    if (graph.Owns(target)) fewest = std::min(fewest, hops[target - graph.first]);
  }
  fewest = AllReduce(worker, fewest, std::ranges::min);
  EmitOnce(worker, fewest == kUnreached ? 0 : fewest);
}

}  // namespace

Vector<uint32_t> Hops(Worker& worker, const HopSearch& search) {
  BreadthFirst program{search};
  return Run(worker, program);
}

void AddSearches(std::vector<Algorithm>& all) {
  const Parameter source{"source", Parameter::Type::kSeed};
  const SeedSet sources = Sources(/*required=*/true);
  const SeedSet targets{"target", CrayIri("targetVertex"), /*required=*/true};
  const Result hops{"hops", ResultType::kInteger};
  all.push_back({.name = "bfs",
                 .parameters = {source},
                 .seeds = {sources},
                 .results = {{"vertex"}, hops},
                 .run = Bfs});
  all.push_back({.name = "st_connectivity",
                 .iri = CrayAlgorithm("st_connectivity"),
                 .parameters = {source, {"target", Parameter::Type::kSeed}},
                 .seeds = {sources, targets},
                 .results = {hops},
                 .run = Connectivity});
  all.push_back({.name = "st_set_connectivity",
                 .iri = CrayAlgorithm("st_set_connectivity"),
                 .seeds = {sources, targets},
                 .results = {hops},
                 .run = Connectivity});
}

}  // namespace hopgraph::analytics
