// The cost model, and the search for the cheapest order of joins. Costs are in units of about what
// it takes to output one row.
#pragma once

#include <absl/container/inlined_vector.h>

#include <span>
#include <vector>

#include "base/ids.h"
#include "base/request_context.h"
#include "plan/var_set.h"

namespace hopgraph {

inline constexpr double kHashCost = 6;  // Per row, to build or to probe.

struct VariableEstimate {
  Var variable = 0;
  double domain = 1;    // The size of the set from which its values come.
  double distinct = 1;  // How many of them occur.
};

// What is expected of the rows at some point of a plan. A weighted row counts once.
struct Estimate {
  double rows = 1;
  double cost = 0;
  ServerId server = 0;                                 // Where the rows are; 0 for the coordinator.
  absl::InlinedVector<VariableEstimate, 8> variables;  // Ascending.

  // Null if the variable is not bound yet.
  const VariableEstimate* Find(Var variable) const;
};

// One side of a join, described on its own.
struct JoinUnit {
  double rows = 1;
  double scan_cost = 1;   // Of producing those rows.
  double probe_cost = 0;  // Of finding the matches of one row; 0 if that takes a hash table.
  ServerId server = 0;    // 0 if it is not tied to one.
  absl::InlinedVector<VariableEstimate, 4> variables;
  VarSet waits_for;      // Other units must bind these first, if any can.
  VarSet waits_for_any;  // And one of these, unless there are none.

  bool IsReady(const VarSet& bound) const {
    return waits_for.Within(bound) && (waits_for_any.empty() || waits_for_any.Intersects(bound));
  }
};

struct JoinFilter {
  VarSet variables;
  double selectivity = 1;
};

struct JoinProblem {
  std::vector<JoinUnit> units;
  std::vector<JoinFilter> filters;  // Each applies as soon as its variables are bound.
  VarSet needed;                    // Read after the joins.
  bool may_compact = false;
};

struct JoinChoice {
  size_t unit = 0;
  double joined_rows = 0;  // Before the filters.
  bool compact = false;    // Whether equal rows are then merged.
  Estimate after;
};

// Orders all the units. The search is exhaustive for a few, and narrows to a greedy one for many
// or for a cheap query, so its time is bounded by the square of their number. Fails past the
// request's limits.
StatusOr<std::vector<JoinChoice>> OrderJoins(const RequestContext& request,
                                             const JoinProblem& problem, const Estimate& input);

}  // namespace hopgraph
