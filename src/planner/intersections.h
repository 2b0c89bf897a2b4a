#pragma once

#include "planner/builder.h"

namespace hopgraph {

// One step for the leading joins that bind one variable from lists on one server, and for the
// filters that only leave nodes out of those lists, which it marks as done. Nothing if a plain
// match would do.
std::optional<Intersection> LeadingIntersection(std::span<const Clause* const> joins,
                                                PendingFilters& filters, const Frame& frame,
                                                const PlanningContext& context);

}  // namespace hopgraph
