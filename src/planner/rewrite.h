// Rewrites that keep a relation's meaning and need no statistics.
#pragma once

#include "plan/relation.h"
#include "planner/planning_context.h"

namespace hopgraph {

// Lowers the relation, at every depth, to the clauses that the builder knows: no NamedGraphs, and
// no path but a repetition. When optimising, also brings joins together so that they can be
// ordered.
void Rewrite(Relation& relation, PlanningContext& context);

// Appends lowered clauses that match `pattern`.
void LowerPath(const PathPattern& pattern, PlanningContext& context, std::vector<Clause>& out);

// Appends lowered clauses that match the named graphs that a kNamed scope allows.
void LowerNamedGraphs(const GraphScope& scope, PlanningContext& context, std::vector<Clause>& out);

}  // namespace hopgraph
