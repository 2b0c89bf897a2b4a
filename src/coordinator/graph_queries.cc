#include "coordinator/graph_queries.h"

#include "sparql/graph_scopes.h"

namespace hopgraph {

GraphScope ScopeOfGraph(const OwnedTerm& graph) {
  return graph.get().bound() ? sparql::NamedGraph(graph) : GraphScope{};
}

Query StatementsIn(GraphScope scope) {
  return {.relation = {{TriplePattern{Var{0}, Var{1}, Var{2}, std::move(scope)}}},
          .outputs = {0, 1, 2},
          .variable_names = {"s", "p", "o"}};
}

Query NamedStatements() {
  constexpr Var kGraph = 3;
  Query query = StatementsIn(sparql::NamedGraph(kGraph));
  query.outputs.push_back(kGraph);
  query.variable_names.emplace_back("g");
  return query;
}

sparql::Template StatementsTo(const OwnedTerm& graph) {
  using sparql::OutputColumn;
  sparql::Template statements;
  statements.quads.push_back({OutputColumn{0}, OutputColumn{1}, OutputColumn{2}, graph});
  return statements;
}

Query GraphExistence(const OwnedTerm& graph) {
  return {.relation = {{NamedGraphs{sparql::NamedGraph(graph)}}}};
}

Status NoSuchGraph(const OwnedTerm& graph) {
  return NotFound("the graph <{}> does not exist", graph.get().text().value());
}

}  // namespace hopgraph
