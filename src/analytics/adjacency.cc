#include "analytics/adjacency.h"

#include <array>

#include "base/sort.h"

namespace hopgraph::analytics {
namespace {

std::span<Adjacency> SidesOf(Graph& graph) { return {graph.sides, graph.undirected ? 1U : 2U}; }

std::pmr::memory_resource* MemoryOf(const Graph& graph) {
  return graph.out().items.get_allocator().resource();
}

// Weights are not negative, so they sort as their bits do.
WideKey KeyOf(VertexId end, double weight) { return {std::bit_cast<uint64_t>(weight), end}; }

void SortDistinct(Vector<WideKey>& edges) {
  SortWideKeys(edges);
  const auto same = [](WideKey a, WideKey b) { return a.high == b.high && a.low == b.low; };
  edges.erase(std::ranges::unique(edges, same).begin(), edges.end());
}

// Sorts one list in place, and returns how many of its first edges are the distinct ones.
size_t SortList(Adjacency& side, VertexId vertex, Vector<WideKey>& scratch) {
  const uint64_t begin = side.offsets[vertex - side.first];
  if (side.weights.empty()) {
    const std::span ends(side.items.data() + begin, side.size(vertex));
    if (std::ranges::adjacent_find(ends, std::greater_equal()) == ends.end()) return ends.size();
    SortNumbers(ends);
    return std::ranges::unique(ends).begin() - ends.begin();
  }
  scratch.clear();
  side.ForEach(vertex, [&](VertexId end, double weight) { scratch.push_back(KeyOf(end, weight)); });
  SortDistinct(scratch);
  for (size_t i = 0; i < scratch.size(); ++i) {
    side.items[begin + i] = static_cast<VertexId>(scratch[i].high);
    side.weights[begin + i] = std::bit_cast<double>(scratch[i].low);
  }
  return scratch.size();
}

void SortLists(const Graph& graph, JobThreads& threads, Adjacency& side) {
  constexpr size_t kTaskVertices = 256;
  Vector<uint64_t> sizes(graph.count, MemoryOf(graph));
  Vector<Vector<WideKey>> scratch(threads.lanes(), MemoryOf(graph));
  threads.Run((sizes.size() + kTaskVertices - 1) / kTaskVertices, [&](size_t task, size_t lane) {
    for (size_t i = task * kTaskVertices; i < std::min(sizes.size(), (task + 1) * kTaskVertices);
         ++i) {
      sizes[i] = SortList(side, graph.first + i, scratch[lane]);
    }
  });
  uint64_t kept = 0;
  for (size_t i = 0; i < sizes.size(); kept += sizes[i++]) {
    const uint64_t begin = std::exchange(side.offsets[i], kept);
    if (begin == kept) continue;
    const auto close_gap = [&](auto* all) {
      std::copy(all + begin, all + begin + sizes[i], all + kept);
    };
    close_gap(side.items.data());
    if (!side.weights.empty()) close_gap(side.weights.data());
  }
  side.offsets.back() = kept;
  side.items.resize(kept);
  if (!side.weights.empty()) side.weights.resize(kept);
}

// Lists the edges of a run at their sources, or at their targets. `next` has each list's next
// place.
void Scatter(const EdgeRun& run, bool at_source, const Graph& graph, std::span<uint64_t> next,
             Adjacency& side) {
  constexpr size_t kAhead = 16;
  const auto near = at_source ? &Edge::from : &Edge::to;
  const auto far = at_source ? &Edge::to : &Edge::from;
  for (size_t i = 0; i < run.edges.size(); ++i) {
    if (i + kAhead < run.edges.size() && graph.Owns(run.edges[i + kAhead].*near)) {
      __builtin_prefetch(side.items.data() + next[run.edges[i + kAhead].*near - graph.first], 1);
    }
    if (!graph.Owns(run.edges[i].*near)) continue;
    const uint64_t place = next[run.edges[i].*near - graph.first]++;
    side.items[place] = run.edges[i].*far;
    if (!run.weights.empty()) side.weights[place] = run.weights[i];
  }
}

// `changes` are by their `from`, which is an own vertex, and within it the removals ascend by `to`.
void Rebuild(const Graph& graph, std::span<const EdgeChange> changes, bool weighted,
             Adjacency& side) {
  Adjacency changed(graph.first, MemoryOf(graph));
  changed.items.reserve(side.items.size() + changes.size());
  const auto keep = [&](VertexId end, double weight) {
    changed.items.push_back(end);
    if (weighted) changed.weights.push_back(weight);
  };
  Vector<WideKey> edges(MemoryOf(graph));
  for (const VertexId vertex : graph.own()) {
    const auto is_own = [&](const EdgeChange& change) { return change.from == vertex; };
    const std::span own(changes.begin(), std::ranges::find_if_not(changes, is_own));
    changes = changes.subspan(own.size());
    const std::span removals(own.begin(), std::ranges::find_if(own, &EdgeChange::add));
    edges.clear();
    side.ForEach(vertex, [&](VertexId end, double weight) {
      if (std::ranges::binary_search(removals, end, {}, &EdgeChange::to)) return;
      edges.push_back(KeyOf(end, weight));
    });
    for (const EdgeChange& added : own.subspan(removals.size())) {
      edges.push_back(KeyOf(added.to, weighted ? added.weight : 1));
    }
    if (own.size() > removals.size()) SortDistinct(edges);
    for (const WideKey edge : edges) keep(edge.high, std::bit_cast<double>(edge.low));
    changed.EndList();
  }
  side = std::move(changed);
}

}  // namespace

Status BuildAdjacency(const Assignment& assignment, JobLink& link, JobThreads& threads,
                      Graph& graph) {
  // In an undirected graph, a list's edges that come in follow those that go out.
  const std::array degrees = {assignment.out_degrees, assignment.in_degrees};
  const std::array sides = {&SidesOf(graph).front(), &SidesOf(graph).back()};
  std::vector next = Worker::Several<Vector<uint64_t>>(2, graph.count, MemoryOf(graph));
  for (Adjacency& side : SidesOf(graph)) {
    side.offsets.resize(size_t{graph.count} + 1);
    uint64_t total = 0;
    for (size_t i = 0; i < graph.count; side.offsets[++i] = total) {
      for (size_t end = 0; end < 2; ++end) {
        if (sides[end] == &side) next[end][i] = std::exchange(total, total + degrees[end][i]);
      }
    }
  }
  threads.Run(SidesOf(graph).size(), [&](size_t task, size_t /*lane*/) {
    Adjacency& side = graph.sides[task];
    side.items.resize(side.offsets.back());
    if (assignment.weighted) side.weights.assign(side.items.size(), 1.0);
  });
  HG_RETURN_IF_ERROR(link.ForEachEdgeRun([&](const EdgeRun& run) {
    threads.Run(2, [&](size_t end, size_t /*lane*/) {
      Scatter(run, /*at_source=*/end == 0, graph, next[end], *sides[end]);
    });
    return OkStatus();
  }));
  next.clear();
  for (Adjacency& side : SidesOf(graph)) SortLists(graph, threads, side);
  return OkStatus();
}

bool ApplyEdgeChanges(Worker& worker, std::span<const EdgeChange> changes, Shape shape,
                      Graph& graph) {
  // For each worker and side, with the vertex that lists the edge as `from`.
  Vector<Vector<EdgeChange>> routed(2 * worker.workers(), worker.memory());
  for (const auto& [from, to, weight, add] : changes) {
    if (std::max(from, to) >= graph.vertex_count() || !std::isfinite(weight) || weight < 0) {
      throw std::out_of_range("an edge needs two vertices and a finite weight of at least 0");
    }
    if (graph.undirected && from == to) continue;
    routed[2 * graph.partitioning.OwnerOf(from)].push_back({from, to, weight + 0.0, add});
    routed[2 * graph.partitioning.OwnerOf(to) + (graph.undirected ? 0 : 1)].push_back(
        {to, from, weight + 0.0, add});
  }
  std::vector<Packet> packets = worker.NewPackets();
  for (size_t i = 0; i < routed.size(); ++i) PutArray(packets[i / 2], routed[i]);
  for (Packet& packet : packets) Put(packet, !changes.empty());

  bool any = false;
  Vector<Vector<EdgeChange>> own(2, worker.memory());
  for (const Packet& packet : worker.Exchange(std::move(packets))) {
    Unpacker in(packet);
    for (Vector<EdgeChange>& side : own) {
      std::ranges::copy(in.GetArray<EdgeChange>(), std::back_inserter(side));
    }
    any |= in.Get<bool>();
  }
  for (size_t side = 0; side < own.size(); ++side) {
    if (own[side].empty()) continue;
    std::ranges::sort(own[side], {}, [](const EdgeChange& change) {
      return std::tuple(change.from, change.add, change.to);
    });
    Rebuild(graph, own[side], shape == Shape::kWeighted, graph.sides[side]);
  }
  return any;
}

void SaveEdges(const Graph& graph, Packet& part) {
  for (const Adjacency& side : graph.Along(Direction::kBoth)) {
    PutArray(part, side.offsets);
    PutArray(part, side.items);
    PutArray(part, side.weights);
  }
}

void RestoreEdges(std::span<Checkpoint::Part> parts, Graph& graph) {
  for (Adjacency& side : SidesOf(graph)) {
    side = Adjacency(graph.first, MemoryOf(graph));
    for (auto& [vertices, rest] : parts) {
      const std::span offsets = rest.GetArray<uint64_t>();
      const std::span ends = rest.GetArray<VertexId>();
      const std::span weights = rest.GetArray<double>();
      for (size_t i = 0; i < vertices.size(); ++i) {
        if (!graph.Owns(vertices[i])) continue;
        for (uint64_t edge = offsets[i]; edge < offsets[i + 1]; ++edge) {
          if (!weights.empty()) {
            side.weights.resize(side.items.size(), 1.0);
            side.weights.push_back(weights[edge]);
          }
          side.items.push_back(ends[edge]);
        }
        side.EndList();
      }
    }
    if (!side.weights.empty()) side.weights.resize(side.items.size(), 1.0);
  }
}

}  // namespace hopgraph::analytics
