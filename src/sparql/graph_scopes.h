// Tells patterns which graphs they read. The parser leaves each in the kDefault scope, which stands
// for the active graph until a GRAPH clause around it, or the dataset, says what that is.
#pragma once

#include <vector>

#include "plan/relation.h"
#include "sparql/term_reader.h"
#include "sparql/variables.h"

namespace hopgraph::sparql {

// The graphs of FROM and FROM NAMED, or of USING and USING NAMED. With none, the store's own.
struct Dataset {
  std::vector<OwnedTerm> default_graphs;
  std::vector<OwnedTerm> named_graphs;

  bool empty() const { return default_graphs.empty() && named_graphs.empty(); }
  GraphScope DefaultGraph() const;
};

inline GraphScope NamedGraph(Operand name) {
  return {.type = GraphScope::Type::kNamed, .name = std::move(name)};
}

// Makes `graph` the active graph.
void SetActiveGraph(Relation& relation, const GraphScope& graph);

// Makes `group` mean GRAPH <name> { group }, which has no rows if there is no such graph.
void PlaceInGraph(Relation& group, const OwnedTerm& name);
// Makes `group` mean the union of its rows in each named graph, with `graph`, which it does not
// mention, bound to that graph's name.
void PlaceInEachGraph(Relation& group, Var graph, Variables& variables);

// The last step for a query. Each pattern gets its own list of graphs, which `in` is charged for.
void ApplyDataset(Relation& relation, const Dataset& dataset, TermReader& in);

}  // namespace hopgraph::sparql
