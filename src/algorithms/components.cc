// Weak and strong components. Passing labels along edges would take as many supersteps as the graph
// is deep, so both use the fact that most graphs have one giant component.
#include <atomic>

#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "algorithms/searches.h"

namespace hopgraph::analytics {
namespace {

// A union-find forest over all vertices, whose roots are the least of their trees. Thread-safe.
class Forest {
 public:
  explicit Forest(Worker& worker) : parents_(Identity(worker, worker.graph().vertex_count())) {}

  VertexId Root(VertexId vertex) {
    for (VertexId parent = ParentOf(vertex); parent != vertex; parent = ParentOf(vertex)) {
      const VertexId above = ParentOf(parent);
      if (above == parent) return parent;
      std::atomic_ref(parents_[vertex]).store(above, std::memory_order_relaxed);
      vertex = above;
    }
    return vertex;
  }
  void Join(VertexId a, VertexId b) {
    while ((a = Root(a)) != (b = Root(b))) {
      if (a < b) std::swap(a, b);
      if (VertexId root = a; std::atomic_ref(parents_[a]).compare_exchange_weak(root, b)) return;
    }
  }

 private:
  VertexId ParentOf(VertexId vertex) {
    return std::atomic_ref(parents_[vertex]).load(std::memory_order_relaxed);
  }

  Vector<VertexId> parents_;
};

// Sutton, Ben-Nun and Barak's Afforest.
void WeakComponents(Worker& worker) {
  const Graph& graph = worker.graph();
  Forest forest(worker);
  // A list starts with its busiest end, so these edges alone gather most of the giant around 0.
  ForEachVertex(worker, graph.own(), [&](VertexId vertex, size_t /*lane*/) {
    for (const Adjacency& side : graph.Along(Direction::kBoth)) {
      if (side.size(vertex) > 0) forest.Join(vertex, side[vertex][0]);
    }
  });
  // An edge is left out only if both its ends are known to be with 0.
  ForEachVertex(worker, graph.own(), [&](VertexId vertex, size_t /*lane*/) {
    if (forest.Root(vertex) == 0) return;
    graph.ForEachEdge(vertex, Direction::kBoth,
                      [&](VertexId other, double) { forest.Join(vertex, other); });
  });
  if (worker.workers() > 1) {
    struct Link {
      VertexId vertex;
      VertexId root;
    };
    Vector<Link> links(worker.memory());
    for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) {
      if (const VertexId root = forest.Root(vertex); root != vertex)
        links.push_back({vertex, root});
    }
    for (const auto [vertex, root] : AllGather(worker, links)) forest.Join(vertex, root);
  }
  EmitEach(worker, [&](VertexId vertex, Rows& rows) { rows.Add(vertex, forest.Root(vertex)); });
}

// Tarjan's algorithm, without recursion: fills in each component that is kNoVertex.
void FinishStrongComponents(Worker& worker, const Lists<VertexId>& edges,
                            Vector<VertexId>& components) {
  struct Visit {
    VertexId vertex;
    uint32_t next_edge;
    uint32_t lowest;  // The least place on the stack that it reaches.
  };
  Vector<uint32_t> places(components.size(), kNoVertex, worker.memory());
  Vector<VertexId> stack(worker.memory());
  Vector<Visit> path(worker.memory());
  const auto enter = [&](VertexId vertex) {
    if (vertex % 4096 == 0) worker.Check();
    path.push_back({vertex, 0, places[vertex] = stack.size()});
    stack.push_back(vertex);
  };
  for (VertexId start = 0; start < components.size(); ++start) {
    if (components[start] == kNoVertex) enter(start);
    while (!path.empty()) {
      auto& [vertex, next_edge, lowest] = path.back();
      if (next_edge < edges.size(vertex)) {
        const VertexId to = edges[vertex][next_edge++];
        if (components[to] != kNoVertex) continue;
        lowest = std::min(lowest, places[to]);
        if (places[to] == kNoVertex) enter(to);
        continue;
      }
      if (lowest == places[vertex]) {
        for (; stack.size() > lowest; stack.pop_back()) components[stack.back()] = vertex;
      } else {
        path.end()[-2].lowest = std::min(path.end()[-2].lowest, lowest);
      }
      path.pop_back();
    }
  }
}

// Which own vertices are in the component of `pivot`. None, if finding out would take too many
// supersteps.
Vector<uint8_t> ComponentOf(Worker& worker, VertexId pivot) {
  constexpr uint32_t kMostHops = 256;
  Vector<uint8_t> members(worker.graph().count, 1, worker.memory());
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    const Vector<uint32_t> hops =
        Hops(worker, {.sources = {&pivot, 1}, .direction = direction, .most_hops = kMostHops});
    if (AllReduce(worker, std::ranges::count(hops, kMostHops)) > 0) {
      std::ranges::fill(members, 0);
      break;
    }
    for (size_t i = 0; i < hops.size(); ++i) members[i] &= hops[i] != kUnreached ? 1 : 0;
  }
  return members;
}

// Two searches peel off the giant. Every worker then goes through the edges that are left.
void StrongComponents(Worker& worker) {
  const Graph& graph = worker.graph();
  const auto passable = [&](VertexId vertex) {
    return graph.in().size(vertex) > 0 && graph.out().size(vertex) > 0;
  };
  const VertexRange own = graph.own();
  const auto busiest = std::ranges::find_if(own, passable);
  const VertexId pivot =
      AllReduce(worker, busiest == own.end() ? kNoVertex : *busiest, std::ranges::min);
  const Vector<uint8_t> in_giant = ComponentOf(worker, pivot);
  Vector<VertexId> components(graph.count, kNoVertex, worker.memory());
  for (size_t i = 0; i < components.size(); ++i) {
    if (!passable(own[i])) components[i] = own[i];
    if (in_giant[i] != 0) components[i] = pivot;
  }
  components = AllGather(worker, components);

  const auto is_left = [&](VertexId vertex) { return components[vertex] == kNoVertex; };
  Lists<VertexId> left(graph.first, worker.memory());
  for (const VertexId vertex : own) {
    if (is_left(vertex))
      std::ranges::copy_if(graph.out()[vertex], std::back_inserter(left.items), is_left);
    left.EndList();
  }
  FinishStrongComponents(worker, AllLists(worker, left), components);
  EmitEach(worker, [&](VertexId vertex, Rows& rows) { rows.Add(vertex, components[vertex]); });
}

}  // namespace

void AddComponents(std::vector<Algorithm>& all) {
  const std::vector<Result> results = {{"vertex"}, {"component"}};
  all.push_back({.name = "weak_components", .results = results, .run = WeakComponents});
  all.push_back({.name = "strong_components", .results = results, .run = StrongComponents});
}

}  // namespace hopgraph::analytics
