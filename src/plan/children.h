#pragma once

#include <absl/functional/function_ref.h>

#include "plan/relation.h"

namespace hopgraph {

// Calls `visit` with each relation directly inside the clause, EXISTS patterns included.
void ForEachChild(const Clause& clause, absl::FunctionRef<void(const Relation&)> visit);
// Only for clauses that a parser made, whose EXISTS patterns nothing else shares yet.
void ForEachMutableChild(Clause& clause, absl::FunctionRef<void(Relation&)> visit);

}  // namespace hopgraph
