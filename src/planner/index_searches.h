// Which patterns can start from a text, geo or vector index.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/pipeline.h"
#include "planner/planning_context.h"

namespace hopgraph {

// Where a filter calls a function on a variable that an earlier clause binds to a conversion, it
// calls it on the conversion itself. The filter can then move to the pattern and use its index.
void InlineConversions(std::vector<Clause>& clauses);

// A search of one pattern that serves some filters.
struct PlannedSearch {
  IndexSearch search;
  std::vector<size_t> served;  // Their places among the conditions that were offered.
  double share = 1;            // Of the tablet's statements, that it reads.
};

// Nothing unless the schema has an index for one of `conditions`, on the object of `clause`.
std::optional<PlannedSearch> PlanSearch(const Clause& clause,
                                        std::span<const Expression* const> conditions,
                                        const PlanningContext& context);

// The search for the pattern that `clauses` begin with, if they go on to keep only its rows that
// are nearest to a vector, and an hnsw index is worth using.
std::optional<IndexSearch> PlanNearest(std::span<const Clause> clauses,
                                       const PlanningContext& context);

}  // namespace hopgraph
