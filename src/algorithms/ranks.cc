// PageRank and BadRank: where a walker is likely to be who follows edges and sometimes jumps.
#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "hopgraph/vertex_program.h"

namespace hopgraph::analytics {
namespace {

constexpr uint64_t kMostIterations = 1000;

// A sum of probabilities that is the same in any order, and so on any number of workers.
class ExactSum {
 public:
  void Add(double probability) { units_ += static_cast<int64_t>(probability * kOne); }
  void Add(ExactSum other) { units_ += other.units_; }
  double value() const { return static_cast<double>(units_) / kOne; }

 private:
  static constexpr double kOne = 0x1p61;
  int64_t units_ = 0;
};

struct RandomWalk {
  struct Value {
    double rank;
    double share;  // Of the rank, for each unit of weight on an edge; 0 at a dead end.
    double jump;   // The chance that a jump lands here.
  };
  using Message = double;
  static constexpr double kEmptyInbox = 0;
  static void Combine(double& sum, double rank) { sum += rank; }
  static double AlongEdge(double rank, double weight) { return rank * weight; }

  struct Aggregates {
    ExactSum change;
    ExactSum at_dead_ends;
    void Merge(const Aggregates& other) {
      change.Add(other.change);
      at_dead_ends.Add(other.at_dead_ends);
    }
  };
  struct Shared {
    double jumping = 0;
  };

  Value Initial(VertexId vertex) const {
    const Adjacency& edges = graph.Along(direction)[0];
    double weight = 0;
    if (edges.weights.empty() && closed.empty()) {
      weight = static_cast<double>(edges.size(vertex));
    } else {
      edges.ForEach(vertex, [&](VertexId to, double own) { weight += IsIn(closed, to) ? 0 : own; });
    }
    const double share = CheckedSum(weight) > 0 ? 1 / weight : 0;
    if (std::isinf(share)) throw std::range_error("the weights of a vertex's edges are too small");
    double jump = 0;
    if (!IsIn(closed, vertex)) {
      jump = (1 - to_favoured) / static_cast<double>(graph.vertex_count() - closed.size());
    }
    if (IsIn(favoured, vertex)) jump += to_favoured / static_cast<double>(favoured.size());
    // The walk starts with a jump, so that a vertex which it cannot reach has exactly 0.
    return {.rank = jump, .share = share, .jump = jump};
  }

  void Compute(Vertex<RandomWalk>& vertex) const {
    Value& value = vertex.value();
    if (vertex.superstep() > 0) {
      const double rank =
          IsIn(closed, vertex.id()) ? 0 : damping * vertex.inbox() + shared.jumping * value.jump;
      vertex.aggregates().change.Add(std::abs(rank - std::exchange(value.rank, rank)));
    }
    if (value.share == 0) vertex.aggregates().at_dead_ends.Add(value.rank);
    if (vertex.superstep() < iterations) vertex.Broadcast(value.rank * value.share);
  }

  Next Master(const Superstep& step, const Aggregates& sums) {
    shared.jumping = 1 - damping + damping * sums.at_dead_ends.value();
    const bool settled = step.number > 0 && sums.change.value() < threshold;
    return settled || step.number == iterations ? Next::kStop : Next::kContinue;
  }

  static bool IsIn(std::span<const VertexId> seeds, VertexId vertex) {
    return std::ranges::binary_search(seeds, vertex);
  }

  const Graph& graph;
  Direction direction = Direction::kOut;
  double threshold = 0;
  double damping = 0;
  uint64_t iterations = kMostIterations;
  std::span<const VertexId> favoured;
  double to_favoured = 0;            // The share of the jumps that go to those, not to any vertex.
  std::span<const VertexId> closed;  // The walker never enters these.
  Shared shared;
};

Vector<double> Walk(Worker& worker, RandomWalk walk) {
  Vector<double> ranks(worker.memory());
  ranks.reserve(worker.graph().count);
  for (const RandomWalk::Value& value : Run(worker, walk)) ranks.push_back(value.rank);
  return ranks;
}

void PageRank(Worker& worker) {
  const std::span<const VertexId> sources = worker.seeds("source");
  EmitValues(worker,
             Walk(worker, {.graph = worker.graph(),
                           .threshold = worker.argument("threshold").value,
                           .damping = worker.argument("damping").value,
                           .iterations = static_cast<uint64_t>(worker.argument("iterations").value),
                           .favoured = sources,
                           .to_favoured = sources.empty() ? 0.0 : 1.0}));
}

void BadRank(Worker& worker) {
  constexpr double kRounding = 1e-12;
  const double follow = worker.argument("follow").value;
  const double to_spam = worker.argument("jump").value;
  if (follow + to_spam > 1 + kRounding) {
    throw std::invalid_argument("'follow' and 'jump' add up to more than 1");
  }
  const std::span<const VertexId> spam = worker.seeds("spam");
  const std::span<const VertexId> trusted = worker.seeds("trusted");
  if (std::ranges::any_of(spam,
                          [&](VertexId vertex) { return RandomWalk::IsIn(trusted, vertex); })) {
    throw std::invalid_argument("a vertex is marked both as spam and as trusted");
  }
  Vector<double> scores =
      Walk(worker, {.graph = worker.graph(),
                    .direction = Direction::kIn,
                    .threshold = worker.argument("threshold").value,
                    .damping = follow,
                    .favoured = spam,
                    .to_favoured = follow + to_spam < 1 ? to_spam / (1 - follow) : 1,
                    .closed = trusted});
  if (worker.argument("normalise").value != 0) Normalise(worker, scores);
  EmitValues(worker, scores);
}

}  // namespace

void AddRanks(std::vector<Algorithm>& all) {
  using enum Parameter::Type;
  all.push_back({.name = "pagerank",
                 .iri = CrayAlgorithm("pagerank"),
                 .shape = Shape::kWeighted,
                 .parameters = {{"threshold", kNumber, 1e-6, 0, 1},
                                {"damping", kNumber, 0.85, 0, 1},
                                {"iterations", kInteger, kMostIterations}},
                 .seeds = {Sources(/*required=*/false)},
                 .results = {{"vertex"}, {"rank", ResultType::kDouble}},
                 .run = PageRank});
  all.push_back(
      {.name = "badrank",
       .iri = CrayAlgorithm("badrank"),
       .shape = Shape::kWeighted,
       .parameters = {{"threshold", kNumber, 1e-4, 0, 1},
                      {"follow", kNumber, 0.84, 0, 1},
                      {"jump", kNumber, 0.01, 0, 1},
                      {"spam_marker", kMarker},
                      {"trusted_marker", kMarker},
                      {"marker_predicate", kMarkerPredicate},
                      {"normalise", kInteger, 1, 0, 1}},
       .seeds = {{"spam", CrayIri("spamVertex"), /*required=*/true, /*adds_vertices=*/true},
                 {"trusted", CrayIri("nonspamVertex"), false, true}},
       .results = {{"vertex"}, {"score", ResultType::kDouble}},
       .run = BadRank});
}

}  // namespace hopgraph::analytics
