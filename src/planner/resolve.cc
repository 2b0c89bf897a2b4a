#include "planner/resolve.h"

#include <algorithm>

#include "base/unique.h"
#include "plan/children.h"
#include "plan/pipeline.h"
#include "planner/walk.h"

namespace hopgraph {
namespace {

void AddPredicate(const OwnedTerm& predicate, std::vector<NodeId>& out) {
  if (predicate.kind() == Kind::kNode) out.push_back(predicate.get().payload);
}

void AddPredicates(const Path& path, std::vector<NodeId>& out) {
  if (path.type == Path::Type::kLink) AddPredicate(path.predicates[0], out);
  for (const Path& part : path.parts) AddPredicates(part, out);
}

// Adds the constants that stand as predicates.
void AddPredicates(const Relation& relation, std::vector<NodeId>& out) {
  const auto visit = Overloaded{
      [&](const TriplePattern& pattern) {
        if (const auto* constant = std::get_if<OwnedTerm>(&pattern.predicate))
          AddPredicate(*constant, out);
      },
      [&](const PathPattern& pattern) {
        AddPredicates(pattern.path, out);
        if (pattern.graph.type == GraphScope::Type::kNamed) out.push_back(kGraphRegistry);
      },
      [&](const NamedGraphs&) { out.push_back(kGraphRegistry); },
      [](const auto&) {},
  };
  for (const Clause& clause : relation.clauses) {
    std::visit(visit, clause);
    ForEachChild(clause, [&](const Relation& child) { AddPredicates(child, out); });
  }
}

Status ResolveNames(RequestContext& request, DataSource& data, Relation& relation,
                    PlanningContext& context) {
  Column names;
  const auto collect_term = [&](Term term) {
    if (term.kind == Kind::kName) names.Append(term);
  };
  auto collect = Overloaded{
      [](Var) {},
      [&](const OwnedTerm& constant) { collect_term(constant.get()); },
      [&](const Column& column) {
        for (size_t row = 0; row < column.size(); ++row) collect_term(column[row]);
      },
  };
  Walk(std::as_const(relation), collect);
  if (names.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Column ids, data.names().ToIds(request, names, data.id_limit()));

  size_t next = 0;
  auto replace = Overloaded{
      [](Var) {},
      [&](OwnedTerm& constant) {
        if (constant.kind() != Kind::kName || ids.kind(next++) != Kind::kNode) return;
        const Term node = ids[next - 1];
        context.node_names.try_emplace(node.payload, std::exchange(constant, OwnedTerm(node)));
      },
      [&](Column& column) {
        Column resolved;
        for (size_t row = 0; row < column.size(); ++row) {
          const bool has_id = column.kind(row) == Kind::kName && ids.kind(next++) == Kind::kNode;
          resolved.Append(has_id ? ids[next - 1] : column[row]);
        }
        resolved.RetainOwnersOf(column);
        column = std::move(resolved);
      },
  };
  Walk(relation, replace);
  return OkStatus();
}

}  // namespace

Status Resolve(RequestContext& request, DataSource& data, TabletMap& tablets, Relation& relation,
               PlanningContext& context) {
  HG_RETURN_IF_ERROR(ResolveNames(request, data, relation, context));
  std::vector<NodeId> predicates;
  AddPredicates(relation, predicates);
  SortUnique(predicates);
  HG_ASSIGN_OR_RETURN(std::vector<TabletInfo> described, tablets.Describe(predicates));
  for (size_t i = 0; i < predicates.size(); ++i) {
    context.tablets.try_emplace(predicates[i], std::move(described[i]));
  }
  context.servers = tablets.Servers();
  context.lists_empty_graphs = tablets.ListsEmptyGraphs();
  context.node_count = static_cast<double>(data.id_limit() + tablets.UidCount());
  return OkStatus();
}

Status NameConstants(RequestContext& request, DataSource& data, const Relation& relation,
                     PlanningContext& context) {
  Column nodes;
  const auto add = [&](const OwnedTerm& constant) {
    const Term term = constant.get();
    if (term.kind == Kind::kNode && term.payload != kGraphRegistry) nodes.Append(term);
  };
  auto collect = Overloaded{add, [](const auto&) {}};
  Walk(relation, collect);
  HG_ASSIGN_OR_RETURN(const Column names, data.names().ToNames(request, nodes));
  for (size_t i = 0; i < nodes.size(); ++i) {
    context.node_names.try_emplace(nodes[i].payload, names[i]);
  }
  return OkStatus();
}

}  // namespace hopgraph
