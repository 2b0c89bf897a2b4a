// Plans that reach every pattern from an anchor: a node, or a value of a @unique predicate.
#pragma once

#include "plan/pipeline.h"
#include "plan/var_set.h"
#include "planner/planning_context.h"

namespace hopgraph {

// The variables that the query itself binds to literals.
VarSet GivenLiterals(const Relation& relation);

// The variables of which one must be bound before `join` can run without a scan. Empty if it has an
// anchor of its own. This steers the order of joins, so that statistics do not decide whether a
// query is allowed; only FindScan is exact.
VarSet WaysInto(const Clause& join, const PlanningContext& context);

// The first step that some row could reach without an anchor, or that runs an algorithm. Null if
// there is none. The pipeline is as the builder leaves it.
const Step* FindScan(const Pipeline& pipeline, const PlanningContext& context);

}  // namespace hopgraph
