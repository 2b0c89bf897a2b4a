#include "dql_read/shortest.h"

#include <algorithm>
#include <queue>
#include <set>

#include "dql_read/both_ends.h"
#include "dql_read/functions.h"
#include "planner/anchoring.h"

namespace hopgraph::dql {
namespace {

// Vertices of a PathGraph.
struct Route {
  double weight = 0;
  std::vector<uint32_t> vertices;

  // Among routes of one weight, the longer comes first, as in Dgraph.
  friend bool operator<(const Route& a, const Route& b) {
    if (a.weight != b.weight) return a.weight < b.weight;
    if (a.vertices.size() != b.vertices.size()) return a.vertices.size() > b.vertices.size();
    return a.vertices < b.vertices;
  }
};

// Yen's algorithm over Dijkstra's. The graph grows only when a search needs a vertex's edges.
class RouteSearch {
 public:
  RouteSearch(Session& session, const Field& block, PathGraph& graph, NodeId to)
      : session_(session), block_(block), options_(*block.shortest), to_(to), graph_(graph) {}

  // Finds only the paths that lie within what `ends` have found, and grows the graph only there.
  RouteSearch(Session& session, const Field& block, BothEnds& ends)
      : RouteSearch(session, block, ends.ahead(), ends.behind().node(0)) {
    ends_ = &ends;
    if (!ends.complete()) horizon_ = static_cast<double>(ends.rings());
  }

  // After Run, whether a wider search might give more paths.
  bool cut_short() const { return cut_short_; }

  StatusOr<std::vector<FoundPath>> Run() {
    std::vector<FoundPath> paths;
    HG_RETURN_IF_ERROR(AddCandidate({0, {0}}, {}));
    while (!candidates_.empty()) {
      taken_.push_back(std::move(candidates_.extract(candidates_.begin()).value()));
      if (options_.paths <= 1 || taken_.back().weight >= options_.min_weight.value_or(0)) {
        paths.push_back(PathOf(taken_.back()));
      }
      if (paths.size() >= options_.paths) {
        cut_short_ = false;
        break;
      }
      HG_RETURN_IF_ERROR(AddDeviations());
    }
    return paths;
  }

 private:
  FoundPath PathOf(const Route& route) const {
    FoundPath path{.block = &block_, .start = graph_.node(0), .weight = route.weight};
    for (size_t i = 1; i < route.vertices.size(); ++i) {
      const PathGraph::Edge& edge = graph_.EdgeBetween(route.vertices[i - 1], route.vertices[i]);
      path.steps.push_back({graph_.node(edge.target), edge.field, OwnedTerm(edge.facets)});
    }
    return path;
  }

  // For each beginning of the last route, the best route that leaves it by a new edge.
  Status AddDeviations() {
    const std::vector<uint32_t>& last = taken_.back().vertices;
    std::vector<const Route*> alike;
    for (const Route& route : taken_) alike.push_back(&route);
    Route beginning;
    for (size_t i = 0; i + 1 < last.size(); ++i) {
      beginning.vertices.push_back(last[i]);
      std::erase_if(alike, [&](const Route* route) { return route->vertices[i] != last[i]; });
      std::vector<uint32_t> tried;
      for (const Route* route : alike) tried.push_back(route->vertices[i + 1]);
      if (graph_.EdgesOf(last[i]).size() > 1) HG_RETURN_IF_ERROR(AddCandidate(beginning, tried));
      beginning.weight += graph_.EdgeBetween(last[i], last[i + 1]).weight;
    }
    return OkStatus();
  }

  // The least that a path can weigh if it has this weight at the node.
  double LeastWeight(double weight, NodeId node) const {
    return ends_ == nullptr ? weight : weight + ends_->FewestEdgesFrom(node);
  }

  bool IsWanted(double weight) const {
    return ends_ == nullptr ||
           (weight != kUnreached &&
            (options_.paths <= 1 || weight <= options_.max_weight.value_or(kUnreached)));
  }

  Status ExpandRing() {
    const auto ring = static_cast<double>(graph_.rings());
    HG_RETURN_IF_ERROR(graph_.ExpandRing([&](NodeId node) {
      const double least = LeastWeight(ring, node);
      return IsWanted(least) && least <= horizon_;
    }));
    labels_.resize(graph_.size());
    return OkStatus();
  }

  // Completes `route` in the best way that does not go to any of `tried` next.
  Status AddCandidate(Route route, std::span<const uint32_t> tried) {
    HG_RETURN_IF_ERROR(session_.Check());
    const uint32_t origin = route.vertices.back();
    labels_.resize(graph_.size());
    for (const uint32_t vertex : touched_) labels_[vertex] = {};
    touched_ = route.vertices;
    // No weight beats this, which keeps the search off the route so far.
    for (const uint32_t vertex : route.vertices) labels_[vertex].weight = -1;
    labels_[origin].weight = route.weight;

    using Entry = std::pair<double, uint32_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    queue.emplace(route.weight, origin);
    for (size_t settled = 1; !queue.empty(); ++settled) {
      const auto [weight, vertex] = queue.top();
      queue.pop();
      if (weight > labels_[vertex].weight) continue;
      if (options_.paths > 1 && weight > options_.max_weight.value_or(kUnreached)) break;
      if (settled % 4096 == 0) HG_RETURN_IF_ERROR(session_.Check());
      const double least = LeastWeight(weight, graph_.node(vertex));
      if (!IsWanted(least)) continue;
      if (least > horizon_) {
        cut_short_ = true;
        continue;
      }
      if (graph_.node(vertex) == to_) return Complete(std::move(route), vertex);
      if (vertex >= graph_.expanded()) {
        if (graph_.rings() >= options_.depth.value_or(UINT64_MAX)) continue;
        HG_RETURN_IF_ERROR(ExpandRing());
      }
      for (const PathGraph::Edge& edge : graph_.EdgesOf(vertex)) {
        Label& label = labels_[edge.target];
        if (weight + edge.weight >= label.weight) continue;
        if (vertex == origin && std::ranges::count(tried, edge.target) > 0) continue;
        if (label.weight == kUnreached) touched_.push_back(edge.target);
        label = {weight + edge.weight, vertex};
        queue.emplace(label.weight, edge.target);
      }
    }
    return OkStatus();
  }

  Status Complete(Route route, uint32_t end) {
    const auto known = static_cast<ptrdiff_t>(route.vertices.size());
    const uint32_t origin = route.vertices.back();
    route.weight = labels_[end].weight;
    for (uint32_t vertex = end; vertex != origin; vertex = labels_[vertex].previous) {
      route.vertices.push_back(vertex);
    }
    std::reverse(route.vertices.begin() + known, route.vertices.end());
    HG_RETURN_IF_ERROR(
        session_.Charge(2 * sizeof(Route) + route.vertices.size() * sizeof(PathStep)));
    candidates_.insert(std::move(route));
    return OkStatus();
  }

  struct Label {
    double weight = kUnreached;
    uint32_t previous = 0;
  };

  Session& session_;
  const Field& block_;
  const ShortestPath& options_;
  const NodeId to_;
  PathGraph& graph_;
  const BothEnds* ends_ = nullptr;
  double horizon_ = kUnreached;  // No heavier path is looked for.
  bool cut_short_ = false;
  std::vector<Label> labels_;
  std::vector<uint32_t> touched_;  // The vertices whose labels the last search set.
  std::vector<Route> taken_;
  std::set<Route> candidates_;
};

FoundPath JoinHalves(const Field& block, const PathGraph& ahead, const PathGraph& behind,
                     NodeId meeting) {
  FoundPath path{.block = &block, .start = ahead.node(0)};
  for (uint32_t vertex = ahead.Find(meeting); vertex != 0; vertex = ahead.finder(vertex)) {
    path.steps.push_back(
        {ahead.node(vertex), ahead.EdgeBetween(ahead.finder(vertex), vertex).field});
  }
  std::ranges::reverse(path.steps);
  for (uint32_t vertex = behind.Find(meeting); vertex != 0; vertex = behind.finder(vertex)) {
    const uint32_t next = behind.finder(vertex);
    path.steps.push_back({behind.node(next), behind.EdgeBetween(next, vertex).field});
  }
  path.weight = static_cast<double>(path.steps.size());
  return path;
}

// Without filters, the first node that both sides find is on a shortest path.
StatusOr<std::vector<FoundPath>> SearchUntilEndsMeet(const Field& block, BothEnds& ends) {
  while (!ends.complete() && ends.rings() < block.shortest->depth.value_or(UINT64_MAX)) {
    HG_ASSIGN_OR_RETURN(const std::optional<NodeId> meeting, ends.Grow());
    if (meeting) return std::vector{JoinHalves(block, ends.ahead(), ends.behind(), *meeting)};
  }
  return std::vector<FoundPath>();
}

// Looks for routes when the sides meet, and again whenever they have grown by half, so that all
// attempts together cost a few times the last.
StatusOr<std::vector<FoundPath>> SearchBetweenEnds(Session& session, const Field& block,
                                                   BothEnds& ends) {
  for (size_t due = SIZE_MAX;; due = ends.size() + ends.size() / 2) {
    while (!ends.complete() && ends.size() < due) {
      HG_ASSIGN_OR_RETURN(const std::optional<NodeId> meeting, ends.Grow());
      if (meeting && due == SIZE_MAX) break;
    }
    const uint64_t whole_rings = ends.ahead().rings();
    RouteSearch search(session, block, ends);
    HG_ASSIGN_OR_RETURN(std::vector<FoundPath> paths, search.Run());
    if (!search.cut_short()) return paths;
    ends.ahead().Shrink(whole_rings);
  }
}

StatusOr<std::vector<FoundPath>> Search(Session& session, const Field& block, NodeId from,
                                        NodeId to) {
  // Counting edges back from the end bounds no weight, and would read what a page is meant to
  // spare.
  const auto is_one_sided = [](const Field& field) {
    return field.all_facets || !field.facets.empty() || IsPaged(field);
  };
  const bool plain = block.shortest->paths <= 1 && std::ranges::none_of(block.children, IsFiltered);
  // A fan-out budget would pay for the edges that a filter hides, and for each attempt.
  const bool anchored = Anchoring::Of(session.engine().context()) != nullptr;
  if (from == to || std::ranges::any_of(block.children, is_one_sided) || (anchored && !plain)) {
    PathGraph graph(session, block, from);
    return RouteSearch(session, block, graph, to).Run();
  }
  BothEnds ends(session, block, from, to);
  return plain ? SearchUntilEndsMeet(block, ends) : SearchBetweenEnds(session, block, ends);
}

// Empty for an empty variable.
StatusOr<std::optional<NodeId>> EndOfPath(const Session& session, const Argument& argument) {
  HG_ASSIGN_OR_RETURN(const Buffer<NodeId> nodes, NodesOf(session, {&argument, 1}));
  if (nodes.size() > 1) {
    return InvalidArgument("a path has one node at each end, and {} has {}", argument.text,
                           nodes.size());
  }
  return nodes.empty() ? std::nullopt : std::optional(nodes[0]);
}

}  // namespace

StatusOr<std::vector<FoundPath>> FindShortestPaths(Session& session, const Field& block) {
  for (const Field& field : block.children) {
    if (field.type == Field::Type::kExpand)
      return ErrorAt(field.place, "a path cannot use expand()");
    if (field.facets.size() > 1) return ErrorAt(field.place, "only one facet can be the weight");
  }
  HG_ASSIGN_OR_RETURN(const std::optional<NodeId> from, EndOfPath(session, block.shortest->from));
  HG_ASSIGN_OR_RETURN(const std::optional<NodeId> to, EndOfPath(session, block.shortest->to));
  std::vector<FoundPath> paths;
  if (from && to && block.shortest->depth != 0) {
    HG_ASSIGN_OR_RETURN(paths, Search(session, block, *from, *to));
  }
  if (block.variable.empty() || paths.empty()) return paths;
  Binding binding;
  binding.path.Append(Term::Node(paths[0].start));
  for (const PathStep& step : paths[0].steps) binding.path.Append(Term::Node(step.node));
  binding.nodes = Column(Kind::kNode, FrontierOf(binding.path).nodes);
  HG_RETURN_IF_ERROR(session.Define(block.variable, std::move(binding)));
  return paths;
}

Status PutPaths(std::span<const FoundPath> paths, ReplyText& out) {
  if (paths.empty()) return OkStatus();
  out.PutKey("_path_");
  out.Put('[');
  for (const FoundPath& path : paths) {
    out.Put('{');
    out.PutKey("uid");
    out.PutValue(Term::Node(path.start));
    out.PutKey("_weight_");
    out.PutValue(Term::Double(path.weight));
    for (const PathStep& step : path.steps) {
      HG_RETURN_IF_ERROR(out.Tick());
      const Field& field = path.block->children[step.field];
      const std::string key = NameOf(field.attribute);
      out.PutKey(key);
      out.Put('{');
      out.PutKey("uid");
      out.PutValue(Term::Node(step.node));
      out.PutFacets(field, key, step.facets.get());
    }
    for (size_t open = 0; open <= path.steps.size(); ++open) out.Close('}');
  }
  out.Close(']');
  return OkStatus();
}

}  // namespace hopgraph::dql
