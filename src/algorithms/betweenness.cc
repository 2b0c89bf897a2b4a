// Brandes' algorithm. Its searches are many and independent, so the workers share out the sources,
// not the vertices: each takes a copy of all edges.
#include <random>

#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "algorithms/prefetch.h"
#include "algorithms/searches.h"

namespace hopgraph::analytics {
namespace {

class PathCounter {
 public:
  PathCounter(Worker& worker, const Lists<VertexId>& edges)
      : worker_(worker),
        edges_(edges),
        places_(worker.graph().vertex_count(), kUnreached, worker.memory()),
        queue_(places_.size(), worker.memory()),
        paths_(places_.size(), worker.memory()),
        level_ends_(worker.memory()) {}

  // Adds to each vertex's score its part in the shortest paths from `source`.
  [[gnu::flatten]] void AddScores(VertexId source, Vector<double>& scores) {
    const std::span<const VertexId> reached = CountPaths(source);
    const Lookups<long double> lookups{scores, places_, paths_};
    // From the far end, each count gives way to what one path into the vertex is worth.
    for (size_t at = reached.size() - 1; at > 0; --at) {
      CountVisit();
      lookups.Prefetch(edges_, reached | std::views::reverse, reached.size() - 1 - at);
      if (at < level_ends_[level_ends_.size() - 2]) level_ends_.pop_back();
      long double beyond = 0;
      for (const VertexId next : edges_[reached[at]]) {
        if (places_[next] >= level_ends_.back()) beyond += paths_[places_[next]];
      }
      if (std::isinf(paths_[at])) throw std::range_error("there are too many paths to count");
      scores[reached[at]] += static_cast<double>(paths_[at] * beyond);
      paths_[at] = 1 / paths_[at] + beyond;
    }
    for (const VertexId vertex : reached) places_[vertex] = kUnreached;
  }

 private:
  // Returns the vertices that it reaches, level by level.
  std::span<const VertexId> CountPaths(VertexId source) {
    const Lookups<long double> lookups{{}, places_, paths_};
    places_[source] = 0;
    queue_[0] = source;
    paths_[0] = 1;
    level_ends_.clear();
    uint32_t end = 1;
    for (uint32_t at = 0, level_end = 0; at < end; ++at) {
      CountVisit();
      lookups.Prefetch(edges_, std::span(queue_).first(end), at);
      if (at == level_end) level_end = level_ends_.emplace_back(end);
      const long double paths = paths_[at];
      for (const VertexId next : edges_[queue_[at]]) {
        const uint32_t place = places_[next];
        if (place == kUnreached) {
          places_[next] = end;
          queue_[end] = next;
          paths_[end++] = paths;
        } else if (place >= level_end) {
          paths_[place] += paths;
        }
      }
    }
    return std::span(queue_).first(end);
  }

  void CountVisit() {
    constexpr uint32_t kVisitsPerCheck = 1 << 13;
    if (++visits_ % kVisitsPerCheck == 0) worker_.Check();
  }

  const Worker& worker_;
  uint32_t visits_ = 0;
  const Lists<VertexId>& edges_;
  // Only these are kept by vertex. The rest is by place, so that a level lies together.
  Vector<uint32_t> places_;  // In `queue_`.
  Vector<VertexId> queue_;
  Vector<long double> paths_;  // A grid of 600 by 600 has more than a double can hold.
  Vector<uint32_t> level_ends_;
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
