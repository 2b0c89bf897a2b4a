// Sizes of patterns and selectivities of filters, from the tablets' statistics.
#pragma once

#include <optional>
#include <span>

#include "plan/pipeline.h"
#include "planner/join_order.h"
#include "planner/planning_context.h"

namespace hopgraph {

// The expected size of the list of a constant key.
double ListSize(const FamilyStatistics& family, Term key);

// `share` is the part of the tablet that a scan reads through an index.
JoinUnit DescribePattern(const TriplePattern& pattern, double share,
                         const PlanningContext& context);
JoinUnit DescribeRepetition(const PathPattern& pattern, const PlanningContext& context);
JoinUnit DescribeValues(const Values& values);

// The share of a pattern's statements whose object is within the bounds.
double ShareWithin(const TriplePattern& pattern, std::span<const ValueBound> bounds,
                   const PlanningContext& context);

// A guess from the form of a condition alone.
double Selectivity(const Expression& condition);

// If `condition` compares a variable with a literal: that variable, and the bound that it sets.
std::optional<std::pair<Var, ValueBound>> AsBound(const Expression& condition);

// If `condition` holds only where a variable is one of some constant terms: those, as a table.
std::optional<Values> AsValues(const Expression& condition);

}  // namespace hopgraph
