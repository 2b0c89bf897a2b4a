#include "dql_read/path_graph.h"

#include <algorithm>

#include "dql_read/fetch.h"
#include "dql_read/patterns.h"
#include "term/facets.h"

namespace hopgraph::dql {
namespace {

// What the graph and a search over it keep, at most, for an edge and the vertex that it finds.
constexpr size_t kBytesPerEdge = 64;

// Every predicate has reverse lists, whether or not its schema lets queries name them.
StatusOr<Lists> FetchBackwards(Session& session, const Attribute& attribute,
                               std::span<const NodeId> nodes) {
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(attribute));
  PlanBuilder plan;
  const Sources sources = AddSources(nodes, plan);
  const Var origin = plan.NewVariable();
  plan.Add(Step(*predicate, attribute, origin, sources.node));
  HG_ASSIGN_OR_RETURN(auto table, session.Run(std::move(plan), {sources.row, origin}));
  Lists lists = MakeLists(nodes.size(), table[0], std::move(table[1]));
  PutInUidOrder(lists);
  return lists;
}

// Empty for an edge that lacks the facet.
StatusOr<std::optional<double>> WeightOf(const Field& field, Term packed) {
  TextArena arena;
  Term weight;
  if (field.all_facets) {
    const std::vector<Facet> facets = UnpackFacets(packed, arena);
    if (facets.size() > 1) return ErrorAt(field.place, "an edge of a path has several facets");
    if (!facets.empty()) weight = facets[0].value;
  } else {
    weight = FindFacet(packed, field.facets[0].key, arena);
  }
  if (weight.kind != Kind::kInteger && weight.kind != Kind::kDouble) return std::optional<double>();
  const double amount = weight.kind == Kind::kDouble ? weight.double_value()
                                                     : static_cast<double>(weight.signed_value());
  if (amount >= 0) return std::optional(amount);
  return ErrorAt(field.place, "an edge of a path has a negative weight");
}

}  // namespace

PathGraph::PathGraph(Session& session, const Field& block, NodeId start, bool backwards)
    : session_(session),
      block_(block),
      backwards_(backwards),
      nodes_{start},
      finders_{0},
      last_edges_{SIZE_MAX},
      vertices_{{start, 0}} {}

uint32_t PathGraph::Find(NodeId node) const {
  const auto found = vertices_.find(node);
  return found == vertices_.end() ? kNoRow : found->second;
}

uint64_t PathGraph::RingOf(uint32_t vertex) const {
  return std::ranges::upper_bound(ring_ends_, vertex) - ring_ends_.begin();
}

const PathGraph::Edge& PathGraph::EdgeBetween(uint32_t source, uint32_t target) const {
  return *std::ranges::find(EdgesOf(source), target, &Edge::target);
}

void PathGraph::AddEdge(uint32_t source, NodeId target, Edge edge) {
  const auto [found, added] = vertices_.try_emplace(target, nodes_.size());
  if (added) {
    nodes_.push_back(target);
    finders_.push_back(source);
    last_edges_.push_back(SIZE_MAX);
  }
  edge.target = found->second;
  size_t& last = last_edges_[edge.target];
  if (last == SIZE_MAX || last < offsets_[source]) {
    last = edges_.size();
    edges_.push_back(edge);
  } else if (edge.weight <= edges_[last].weight) {
    edges_[last] = edge;
  }
}

Status PathGraph::ExpandRing(absl::FunctionRef<bool(NodeId)> wanted) {
  const uint32_t first = expanded();
  Column sources;
  for (const NodeId node : std::span(nodes_).subspan(first)) {
    sources.Append(wanted(node) ? Term::Node(node) : Term{});
  }
  const Frontier ring = FrontierOf(sources);
  std::vector<Lists> lists;
  for (const Field& field : block_.children) {
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session_.FindPredicate(field.attribute.name));
    if (ring.nodes.empty() || field.type != Field::Type::kAttribute || !predicate->may_link()) {
      lists.push_back(EmptyLists(ring.nodes.size()));
      continue;
    }
    HG_ASSIGN_OR_RETURN(
        lists.emplace_back(),
        backwards_ ? FetchBackwards(session_, field.attribute, ring.nodes)
                   : FetchLists(session_, field, field.attribute, ring.nodes, Paging::kApply));
    HG_RETURN_IF_ERROR(session_.Charge(lists.back().values.size() * kBytesPerEdge));
    facet_owners_.RetainOwnersOf(lists.back().facets);
  }
  for (uint32_t i = 0; i < ring.rows.size(); ++i) {
    for (uint32_t index = 0; index < lists.size() && ring.rows[i] != kNoRow; ++index) {
      const Field& field = block_.children[index];
      const Lists& edges = lists[index];
      for (uint32_t entry = edges.begin(ring.rows[i]); entry < edges.end(ring.rows[i]); ++entry) {
        if (edges.values.kind(entry) != Kind::kNode) continue;
        std::optional<double> weight = 1;
        if (field.all_facets || !field.facets.empty()) {
          HG_ASSIGN_OR_RETURN(weight, WeightOf(field, edges.facets_of(entry)));
        }
        if (!weight) continue;
        AddEdge(first + i, edges.values[entry].payload,
                {0, index, *weight, edges.facets_of(entry)});
      }
    }
    offsets_.push_back(edges_.size());
  }
  ring_ends_.push_back(expanded());
  return session_.Check();
}

void PathGraph::Shrink(uint64_t rings) {
  if (rings == ring_ends_.size()) return;
  const uint32_t kept = ring_ends_[rings];
  for (const NodeId node : std::span(nodes_).subspan(kept)) vertices_.erase(node);
  nodes_.resize(kept);
  finders_.resize(kept);
  last_edges_.assign(kept, SIZE_MAX);
  ring_ends_.resize(rings);
  offsets_.resize(rings == 0 ? 1 : ring_ends_.back() + 1);
  edges_.resize(offsets_.back());
}

}  // namespace hopgraph::dql
