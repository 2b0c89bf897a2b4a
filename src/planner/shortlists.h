#pragma once

#include "plan/pipeline.h"
#include "planner/join_order.h"
#include "planner/planning_context.h"

namespace hopgraph {

// Nothing unless the sort keeps few rows in all.
std::optional<Shortlist> ShortlistFor(const TopSort& sort);

// Puts a Shortlist ahead of each top-k sort, and ahead of the steps before it that drop no row, so
// that further keys and optional values are worked out for few rows.
void AddShortlists(Pipeline& pipeline);

// The problem if the pattern that binds the key of `top` is scanned first, from its best value on
// and only until enough of the join's `rows` have come. Nothing if that would read much of it.
std::optional<JoinProblem> StoppingEarly(const JoinProblem& problem,
                                         std::span<const Clause* const> clauses,
                                         const Shortlist& top, double rows,
                                         const PlanningContext& context);

}  // namespace hopgraph
