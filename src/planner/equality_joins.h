#pragma once

#include "plan/relation.h"
#include "planner/planning_context.h"

namespace hopgraph {

// Where only a filter such as `?a = ?b` links two sets of patterns, gives both a shared key, so
// that they meet in a hash join and not in a cross product. The filter stays. `relation` has been
// rewritten, and sees no outside rows.
void JoinOnEqualities(Relation& relation, PlanningContext& context);

}  // namespace hopgraph
