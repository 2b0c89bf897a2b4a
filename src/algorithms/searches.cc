// Distances from a set of sources.
#include "algorithms/searches.h"

#include "algorithms/built_in.h"
#include "hopgraph/vertex_program.h"

namespace hopgraph::analytics {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct BreadthFirst {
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
  static Next Master(const Superstep& /*step*/, const Aggregates& found) {
    return found.at_target ? Next::kStop : Next::kContinue;
  }

  std::span<const VertexId> sources;
  std::span<const VertexId> targets;
  Direction direction;
};

struct LightestPaths {
  using Value = double;
  using Message = double;
  static constexpr double kEmptyInbox = kInfinity;
  static void Combine(double& least, double distance) { least = std::min(least, distance); }
  static double AlongEdge(double distance, double weight) { return distance + weight; }

  static Value Initial(VertexId /*vertex*/) { return kInfinity; }
  void Compute(Vertex<LightestPaths>& vertex) const {
    const bool starts = vertex.superstep() == 0 && std::ranges::binary_search(sources, vertex.id());
    if (const double distance = starts ? 0 : vertex.inbox(); distance < vertex.value()) {
      vertex.Broadcast(vertex.value() = distance);
    }
    vertex.VoteToHalt();
  }

  std::span<const VertexId> sources;
};

template <class T>
void EmitReached(Worker& worker, const Vector<T>& distances, T unreached) {
  const VertexId first = worker.graph().first;
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    if (distances[vertex - first] != unreached) rows.Add(vertex, distances[vertex - first]);
  });
}

void Bfs(Worker& worker) {
  EmitReached(worker, Hops(worker, worker.seeds("source"), Direction::kOut), kUnreached);
}

void ShortestPaths(Worker& worker) {
  LightestPaths program{worker.seeds("source")};
  EmitReached(worker, Run(worker, program), kInfinity);
}

void Connectivity(Worker& worker) {
  const Graph& graph = worker.graph();
  const std::span<const VertexId> targets = worker.seeds("target");
  const Vector<uint32_t> hops = Hops(worker, worker.seeds("source"), Direction::kOut, targets);
  uint32_t fewest = kUnreached;
  for (const VertexId target : targets) {
    if (graph.Owns(target)) fewest = std::min(fewest, hops[target - graph.first]);
  }
  fewest = AllReduce(worker, fewest, std::ranges::min);
  EmitOnce(worker, fewest == kUnreached ? 0 : fewest);
}

}  // namespace

Vector<uint32_t> Hops(Worker& worker, std::span<const VertexId> sources, Direction direction,
                      std::span<const VertexId> targets) {
  BreadthFirst program{sources, targets, direction};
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
  all.push_back({.name = "shortest_paths",
                 .shape = Shape::kWeighted,
                 .parameters = {source},
                 .seeds = {sources},
                 .results = {{"vertex"}, {"distance", ResultType::kDouble}},
                 .run = ShortestPaths});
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
