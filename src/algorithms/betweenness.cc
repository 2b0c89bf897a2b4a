// Brandes' algorithm. Its searches are many and independent, so the workers share out the sources,
// not the vertices: each takes a copy of all edges.
#include <random>

#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "algorithms/searches.h"

namespace hopgraph::analytics {
namespace {

class PathCounter {
 public:
  PathCounter(Worker& worker, const Lists<VertexId>& edges)
      : worker_(worker),
        edges_(edges),
        depths_(worker.graph().vertex_count(), kUnreached, worker.memory()),
        paths_(depths_.size(), worker.memory()),
        reached_(worker.memory()) {}

  // Adds to each vertex's score its part in the shortest paths from `source`.
  void AddScores(VertexId source, Vector<double>& scores) {
    CountPaths(source);
    // From the far end, each count gives way to what one path into the vertex is worth.
    for (const VertexId vertex : reached_ | std::views::drop(1) | std::views::reverse) {
      CountVisit();
      long double beyond = 0;
      for (const VertexId next : edges_[vertex]) {
        if (depths_[next] == depths_[vertex] + 1) beyond += paths_[next];
      }
      if (std::isinf(paths_[vertex])) throw std::range_error("there are too many paths to count");
      scores[vertex] += static_cast<double>(paths_[vertex] * beyond);
      paths_[vertex] = 1 / paths_[vertex] + beyond;
    }
    for (const VertexId vertex : reached_) depths_[vertex] = kUnreached;
  }

 private:
  void CountPaths(VertexId source) {
    reached_.assign(1, source);
    depths_[source] = 0;
    paths_[source] = 1;
    for (size_t at = 0; at < reached_.size(); ++at) {
      CountVisit();
      const VertexId vertex = reached_[at];
      const uint32_t depth = depths_[vertex] + 1;
      for (const VertexId next : edges_[vertex]) {
        if (depths_[next] == kUnreached) {
          depths_[next] = depth;
          paths_[next] = paths_[vertex];
          reached_.push_back(next);
        } else if (depths_[next] == depth) {
          paths_[next] += paths_[vertex];
        }
      }
    }
  }

  void CountVisit() {
    constexpr uint32_t kVisitsPerCheck = 1 << 13;
    if (++visits_ % kVisitsPerCheck == 0) worker_.Check();
  }

  const Worker& worker_;
  uint32_t visits_ = 0;
  const Lists<VertexId>& edges_;
  Vector<uint32_t> depths_;
  Vector<long double> paths_;  // A grid of 600 by 600 has more than a double can hold.
  Vector<VertexId> reached_;
};

// The same on every worker and in every run.
Vector<VertexId> SampleSources(Worker& worker) {
  const Argument starts = worker.argument("starts");
  if (starts.value == 0 || (!starts.is_integer && starts.value > 1)) {
    throw std::invalid_argument("'starts' must be a count of at least 1, or a fraction up to 1.0");
  }
  Vector<VertexId> sources = Identity(worker, worker.graph().vertex_count());
  const auto all = static_cast<double>(sources.size());
  std::ranges::shuffle(sources, std::mt19937_64());
  sources.resize(static_cast<size_t>(
      std::min(all, starts.is_integer ? starts.value : std::ceil(starts.value * all))));
  return sources;
}

void Betweenness(Worker& worker) {
  const VertexId count = worker.graph().vertex_count();
  const Vector<VertexId> sources = SampleSources(worker);
  const Lists<VertexId> edges = AllLists<VertexId>(worker, worker.graph().out());
  std::vector counters = Worker::Several<PathCounter>(worker.lanes(), worker, edges);
  Vector<Vector<double>> lanes = ZerosByLane<double>(worker);
  // In rounds only to report progress.
  const size_t round = 64 * worker.lanes();
  const size_t end = sources.size() * (worker.index() + 1) / worker.workers();
  for (size_t begin = sources.size() * worker.index() / worker.workers(); begin < end;
       begin += round) {
    worker.Parallel(std::min(round, end - begin), [&](size_t task, size_t lane) {
      counters[lane].AddScores(sources[begin + task], lanes[lane]);
    });
    worker.EndSuperstep();
  }
  Vector<double> scores = SumAtOwners(worker, std::move(lanes));
  for (double& score : scores) score *= count / static_cast<double>(sources.size());
  if (worker.argument("normalise").value != 0) Normalise(worker, scores);
  EmitValues(worker, scores);
}

}  // namespace

void AddBetweenness(std::vector<Algorithm>& all) {
  using enum Parameter::Type;
  all.push_back({.name = "betweenness_centrality",
                 .iri = CrayAlgorithm("betweenness_centrality"),
                 .parameters = {{"starts", kNumber, 1}, {"normalise", kInteger, 1, 0, 1}},
                 .results = {{"vertex"}, {"score", ResultType::kDouble}},
                 .run = Betweenness});
}

}  // namespace hopgraph::analytics
