#pragma once

#include "base/request_context.h"
#include "exec/environment.h"
#include "planner/planning_context.h"

namespace hopgraph {

// Replaces the names in `relation` that have ids, and tells `context` of them and of the tablets
// that the relation names. It asks the dictionary and the tablet map once each.
Status Resolve(RequestContext& request, DataSource& data, TabletMap& tablets, Relation& relation,
               PlanningContext& context);

// Also finds the names of the constants that the front end gave as ids, for a plan's description.
Status NameConstants(RequestContext& request, DataSource& data, const Relation& relation,
                     PlanningContext& context);

}  // namespace hopgraph
