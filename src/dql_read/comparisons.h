// eq, lt, le, gt, ge and between.
#pragma once

#include <string_view>

#include "dql_read/session.h"

namespace hopgraph::dql {

bool IsComparison(std::string_view function);

// The constants of a comparison: its arguments as strings, with each val(v) replaced by the
// values of v. Empty if such a variable is, which makes the comparison false.
StatusOr<Column> OperandsOf(const Session& session, const Function& function);

// Each of the `operands` in `type`, as a string also in `language`.
StatusOr<Column> ConvertAll(const Column& operands, ValueType type, std::string_view language = {});

// The comparison of `value` with constants of its own type, in a form that the value index serves.
Expression CompareDirectly(std::string_view function, const Expression& value,
                           const Column& operands);
// The comparison of `value` with constants that are converted to its type, row by row.
Expression CompareConverting(std::string_view function, const Expression& value,
                             const Column& operands);

// The truth of a comparison of len(v), which is `length`, with whole numbers.
StatusOr<bool> CompareLength(const Function& function, size_t length);

}  // namespace hopgraph::dql
