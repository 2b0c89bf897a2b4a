// Triangles, undirected and as the Cray Graph Engine counts directed ones, and clustering.
#include "algorithms/built_in.h"
#include "algorithms/triangle_search.h"

namespace hopgraph::analytics {
namespace {

using Triple = std::array<VertexId, 3>;
using Undirected = TriangleSearch<1>;
using Directed = TriangleSearch<2>;

void CountTriangles(Worker& worker) {
  const uint64_t own = Undirected(worker).Sum([](const Undirected::Found& found, size_t /*lane*/) {
    return std::popcount(found.thirds());
  });
  EmitOnce(worker, AllReduce(worker, own));
}

void CountTrianglesByVertex(Worker& worker) {
  Vector<Vector<uint64_t>> counts = ZerosByLane<uint64_t>(worker);
  Undirected(worker).ForEach([&](Triple vertices, unsigned /*links*/, size_t lane) {
    for (const VertexId vertex : vertices) ++counts[lane][vertex];
  });
  EmitValues(worker, SumAtOwners(worker, std::move(counts)));
}

void ListTriangles(Worker& worker) {
  std::vector rows = Worker::Several<Rows>(worker.lanes(), worker);
  Undirected(worker).ForEach([&](Triple vertices, unsigned /*links*/, size_t lane) {
    rows[lane].Add(vertices[0], vertices[1], vertices[2]);
  });
  for (Rows& lane : rows) lane.Flush();
}

// Without the vertex itself, and each once.
size_t CountNeighbours(const Graph& graph, VertexId vertex) {
  std::span<const VertexId> in = graph.in()[vertex];
  size_t count = in.size();
  bool loops = false;
  for (const VertexId neighbour : graph.out()[vertex]) {
    while (!in.empty() && in[0] < neighbour) in = in.subspan(1);
    count += in.empty() || in[0] != neighbour ? 1 : 0;
    loops |= neighbour == vertex;
  }
  return count - (loops ? 1 : 0);
}

void Clustering(Worker& worker) {
  const Graph& graph = worker.graph();
  Vector<Vector<uint64_t>> counts = ZerosByLane<uint64_t>(worker);
  Directed(worker).ForEach([&](Triple vertices, unsigned links, size_t lane) {
    for (size_t i = 0; i < 3; ++i) counts[lane][vertices[i]] += std::popcount(links >> 2 * i & 3);
  });
  const Vector<uint64_t> edges = SumAtOwners(worker, std::move(counts));
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    const auto among = static_cast<double>(edges[vertex - graph.first]);
    const auto neighbours = static_cast<double>(CountNeighbours(graph, vertex));
    rows.Add(vertex, among == 0 ? 0 : among / (neighbours * (neighbours - 1)));
  });
}

// The directed triangles that three vertices make, for each way of linking them, in one mode.
class Readings {
 public:
  struct Reading {
    // Places among the three: through, in and out; or around the cycle.
    std::array<uint8_t, 3> places;
    bool cyclic;
  };

  explicit Readings(const Worker& worker) : mode_(static_cast<int>(worker.argument("mode").value)) {
    for (unsigned links = 0; links < by_links_.size(); ++links) {
      const auto linked = [&](unsigned from, unsigned to) {
        return (links >> 2 * (3 - from - to) & (from < to ? 1 : 2)) != 0;
      };
      std::array<uint8_t, 3> order = {0, 1, 2};
      do {
        const auto [a, b, c] = order;
        if (!linked(a, b) || !linked(b, c)) continue;
        if (mode_ <= 2 && linked(a, c)) by_links_[links].push_back({{b, c, a}, false});
        if (mode_ != 2 && linked(c, a) && (a == 0 || rotates()))
          by_links_[links].push_back({order, true});
      } while (std::ranges::next_permutation(order).found);
    }
  }

  bool rotates() const { return mode_ == 0 || mode_ == 3; }
  // Collective: calls visit(vertices, cyclic, lane) for each directed triangle.
  template <class Visit>
  void ForEach(Worker& worker, Visit visit) const {
    Directed(worker).ForEach([&](Triple found, unsigned links, size_t lane) {
      for (const auto [places, cyclic] : by_links_[links]) {
        visit(Triple{found[places[0]], found[places[1]], found[places[2]]}, cyclic, lane);
      }
    });
  }

 private:
  const int mode_;
  std::array<std::vector<Reading>, 64> by_links_;
};

void CountDirected(Worker& worker) {
  struct alignas(detail::kCacheLine) Count {
    uint64_t value = 0;
  };
  std::vector<Count> counts(worker.lanes());
  Readings(worker).ForEach(worker, [&](Triple, bool, size_t lane) { ++counts[lane].value; });
  uint64_t own = 0;
  for (const Count& count : counts) own += count.value;
  EmitOnce(worker, AllReduce(worker, own));
}

struct Roles {
  void operator+=(const Roles& other) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
  }
  std::array<uint64_t, 3> counts{};  // Through, in and out.
};

void CountDirectedByVertex(Worker& worker) {
  const Readings readings(worker);
  Vector<Vector<Roles>> roles = ZerosByLane<Roles>(worker);
  readings.ForEach(worker, [&](Triple vertices, bool cyclic, size_t lane) {
    const bool all_through = cyclic && !readings.rotates();
    for (size_t i = 0; i < 3; ++i) ++roles[lane][vertices[i]].counts[all_through ? 0 : i];
  });
  const Vector<Roles> sums = SumAtOwners(worker, std::move(roles));
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    const auto [through, in, out] = sums[vertex - worker.graph().first].counts;
    rows.Add(vertex, through, in, out);
  });
}

void ListDirected(Worker& worker) {
  std::vector rows = Worker::Several<Rows>(worker.lanes(), worker);
  Readings(worker).ForEach(worker, [&](Triple vertices, bool cyclic, size_t lane) {
    rows[lane].Add(vertices[0], vertices[1], vertices[2], cyclic);
  });
  for (Rows& lane : rows) lane.Flush();
}

}  // namespace

void AddTriangles(std::vector<Algorithm>& all) {
  const auto count = [](const char* name) { return Result{name, ResultType::kInteger}; };
  const auto add_undirected = [&](const char* name, std::vector<Result> results,
                                  void (*run)(Worker&)) {
    all.push_back(
        {.name = name, .shape = Shape::kUndirected, .results = std::move(results), .run = run});
  };
  add_undirected("triangles", {count("triangles")}, CountTriangles);
  add_undirected("vertex_triangles", {{"vertex"}, count("triangles")}, CountTrianglesByVertex);
  add_undirected("triangle_list", {{"a"}, {"b"}, {"c"}}, ListTriangles);

  const auto add_directed = [&](const char* name, std::vector<Result> results,
                                void (*run)(Worker&)) {
    all.push_back({.name = name,
                   .iri = CrayAlgorithm(name),
                   .parameters = {{"mode", Parameter::Type::kInteger, 1, 0, 4}},
                   .results = std::move(results),
                   .run = run});
  };
  add_directed("triangle_counting", {count("triangles")}, CountDirected);
  add_directed("vertex_triangle_counting",
               {{"vertex"}, count("through"), count("in"), count("out")}, CountDirectedByVertex);
  add_directed("triangle_finding", {{"a"}, {"b"}, {"c"}, count("cyclic")}, ListDirected);

  all.push_back({.name = "clustering_coefficient",
                 .results = {{"vertex"}, {"coefficient", ResultType::kDouble}},
                 .run = Clustering});
}

}  // namespace hopgraph::analytics
