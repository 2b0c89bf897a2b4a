// The plans that read whole graphs, for updates, loads and exports.
#pragma once

#include "base/status.h"
#include "plan/relation.h"
#include "sparql/request.h"

namespace hopgraph {

// A graph is a kName, or unbound for the default graph.
GraphScope ScopeOfGraph(const OwnedTerm& graph);

// Outputs the subject, predicate and object of each statement in `scope`.
Query StatementsIn(GraphScope scope);
// Outputs the subject, predicate, object and graph of each statement in a named graph.
Query NamedStatements();
// Puts each row of StatementsIn into `graph`.
sparql::Template StatementsTo(const OwnedTerm& graph);
// Has a row if the named graph exists.
Query GraphExistence(const OwnedTerm& graph);

Status NoSuchGraph(const OwnedTerm& graph);

}  // namespace hopgraph
