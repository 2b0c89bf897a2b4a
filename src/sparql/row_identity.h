#pragma once

#include "plan/relation.h"
#include "sparql/variables.h"

namespace hopgraph::sparql {

// BNODE("x") is one node within a row, even across assignments, and another in each other row. This
// binds a hidden BNODE() before each run of assignments that needs it, and passes it to their
// calls.
void IdentifyRows(Relation& relation, Variables& variables);

}  // namespace hopgraph::sparql
