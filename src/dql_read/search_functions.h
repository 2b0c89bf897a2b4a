// The functions that search text, places and vectors.
#pragma once

#include "dql_read/functions.h"

namespace hopgraph::dql {

// Takes any function on an attribute but has, uid_in and the comparisons.
StatusOr<Test> CompileSearch(const Function& function, const Predicate& predicate,
                             const Subject& subject);

// The refusal of a function whose predicate lacks `index`.
Status MissingIndex(const Function& function, std::string_view index);

}  // namespace hopgraph::dql
