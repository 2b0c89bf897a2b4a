#include "sparql/graph_scopes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <iterator>

#include "plan/children.h"

namespace hopgraph::sparql {
namespace {

GraphScope* ScopeOf(Clause& clause) {
  if (auto* triple = std::get_if<TriplePattern>(&clause)) return &triple->graph;
  if (auto* path = std::get_if<PathPattern>(&clause)) return &path->graph;
  if (auto* graphs = std::get_if<NamedGraphs>(&clause)) return &graphs->graph;
  return nullptr;
}

bool IsActiveGraph(const GraphScope* scope) {
  return scope != nullptr && scope->type == GraphScope::Type::kDefault;
}

void ForEachScope(Clause& clause, absl::FunctionRef<void(GraphScope&)> visit) {
  if (GraphScope* scope = ScopeOf(clause)) visit(*scope);
  ForEachMutableChild(clause, [&](Relation& child) {
    for (Clause& inner : child.clauses) ForEachScope(inner, visit);
  });
}

bool ReadsActiveGraph(Clause& clause) {
  bool reads = false;
  ForEachScope(clause, [&](const GraphScope& scope) { reads |= IsActiveGraph(&scope); });
  return reads;
}

std::vector<OwnedTerm> WithoutRepeats(const std::vector<OwnedTerm>& graphs) {
  absl::flat_hash_set<Term, TermHash> seen;
  std::vector<OwnedTerm> distinct;
  std::ranges::copy_if(graphs, std::back_inserter(distinct),
                       [&](const OwnedTerm& graph) { return seen.insert(graph.get()).second; });
  return distinct;
}

OwnedTerm ResultOfNoRows(AggregateOp op) {
  if (op == AggregateOp::kGroupConcat) return {Kind::kString, ""};
  const bool is_zero =
      op == AggregateOp::kCount || op == AggregateOp::kSum || op == AggregateOp::kAverage;
  return is_zero ? OwnedTerm(Term::Integer(0)) : OwnedTerm();
}

// Rewrites relations so that every row of theirs binds one variable to its graph.
class PerGraph {
 public:
  PerGraph(Var graph, Variables& variables) : graph_(graph), variables_(variables) {}

  void Rewrite(Relation& relation) {
    Relation done;
    bool bound = false;
    const auto require_graph = [&] {
      if (!std::exchange(bound, true)) done.clauses.insert(done.clauses.begin(), EveryGraph());
    };
    for (Clause& clause : relation.clauses) {
      if (GraphScope* scope = ScopeOf(clause); IsActiveGraph(scope)) {
        *scope = NamedGraph(graph_);
        bound = true;
      } else if (ReadsActiveGraph(clause)) {
        ForEachMutableChild(clause, [&](Relation& child) { Rewrite(child); });
        bound |= std::holds_alternative<Join>(clause) || std::holds_alternative<Union>(clause);
        require_graph();
        if (auto* minus = std::get_if<Minus>(&clause)) minus->ignored.push_back(graph_);
      } else if (auto* project = std::get_if<Project>(&clause)) {
        require_graph();
        project->variables.push_back(graph_);
      } else if (auto* slice = std::get_if<Slice>(&clause)) {
        slice->partition.push_back(graph_);  // A Project always comes first.
      } else if (auto* group = std::get_if<Group>(&clause)) {
        require_graph();
        group->keys.push_back(graph_);
        if (group->keys.size() == 1) {
          done = OneRowForEachGraph(std::move(done), std::move(*group));
          continue;
        }
      }
      done.clauses.push_back(std::move(clause));
    }
    require_graph();
    relation = std::move(done);
  }

 private:
  Clause EveryGraph() const { return NamedGraphs{NamedGraph(graph_)}; }

  // Aggregates without keys give a row even in a graph where their input has none.
  Relation OneRowForEachGraph(Relation input, Group group) {
    const Var rows = variables_.Hidden("rows");
    const Expression has_rows{.op = Op::kBound, .arguments = {Expression::Variable(rows)}};
    std::vector<Clause> defaults;
    for (Aggregate& aggregate : group.aggregates) {
      OwnedTerm fallback = ResultOfNoRows(aggregate.op);
      if (!fallback.get().bound()) continue;
      const Var result = std::exchange(aggregate.result, variables_.Hidden("aggregate"));
      // Not COALESCE, which would also replace an aggregate that is an error.
      defaults.emplace_back(Bind{result,
                                 {.op = Op::kIf,
                                  .arguments = {has_rows, Expression::Variable(aggregate.result),
                                                Expression::Constant(std::move(fallback))}}});
    }
    group.aggregates.push_back({.op = AggregateOp::kCount, .result = rows});
    input.clauses.emplace_back(std::move(group));
    Relation output{{EveryGraph()}};
    output.clauses.emplace_back(Optional{std::move(input)});
    std::ranges::move(defaults, std::back_inserter(output.clauses));
    return output;
  }

  const Var graph_;
  Variables& variables_;
};

}  // namespace

GraphScope Dataset::DefaultGraph() const {
  if (empty()) return {};
  return {.type = GraphScope::Type::kMerged, .among = WithoutRepeats(default_graphs)};
}

void SetActiveGraph(Relation& relation, const GraphScope& graph) {
  for (Clause& clause : relation.clauses) {
    ForEachScope(clause, [&](GraphScope& scope) {
      if (IsActiveGraph(&scope)) scope = graph;
    });
  }
}

void PlaceInGraph(Relation& group, const OwnedTerm& name) {
  const bool needs_a_statement = std::ranges::any_of(group.clauses, [](Clause& clause) {
    return std::holds_alternative<TriplePattern>(clause) && IsActiveGraph(ScopeOf(clause));
  });
  if (!needs_a_statement) group.clauses.insert(group.clauses.begin(), NamedGraphs{});
  SetActiveGraph(group, NamedGraph(name));
}

void PlaceInEachGraph(Relation& group, Var graph, Variables& variables) {
  PerGraph(graph, variables).Rewrite(group);
}

void ApplyDataset(Relation& relation, const Dataset& dataset, TermReader& in) {
  if (dataset.empty()) return;
  const GraphScope default_graph = dataset.DefaultGraph();
  const std::vector<OwnedTerm> named_graphs = WithoutRepeats(dataset.named_graphs);
  for (Clause& clause : relation.clauses) {
    ForEachScope(clause, [&](GraphScope& scope) {
      if (!in.status().ok()) return;
      if (IsActiveGraph(&scope)) {
        scope = default_graph;
      } else {
        scope.among = named_graphs;
      }
      in.Charge(scope.among->size() * sizeof(OwnedTerm));
    });
  }
}

}  // namespace hopgraph::sparql
