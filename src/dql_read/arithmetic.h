// Aggregates and math(), run by the engine over the values of variables.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>

#include "dql_read/session.h"

namespace hopgraph::dql {

// The min, max, sum or avg of each of `count` groups, where values[i] belongs to the group
// numbered groups[i]. Unbound values are skipped, and a group without values is unbound.
StatusOr<Column> AggregateGroups(Session& session, std::string_view aggregate, size_t count,
                                 Column groups, Column values);

// An operand of math(): a variable as it stands at the level of the expression.
using FindOperand = absl::FunctionRef<StatusOr<Binding>(const std::string& variable)>;

// A value for each node that any operand has, where a missing operand of arithmetic counts as 0.
// If all operands are constants or totals, the result is a total.
StatusOr<Binding> EvaluateMath(Session& session, const Math& math, FindOperand find);

}  // namespace hopgraph::dql
