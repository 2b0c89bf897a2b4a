#pragma once

#include "sparql/graph_scopes.h"
#include "sparql/request.h"
#include "sparql/term_reader.h"

namespace hopgraph::sparql {

// True at the first keyword of an update operation.
bool AtOperation(const TermReader& in);

// Reads the operations that follow the first prologue. `protocol` stands for their USING clauses.
Update ParseUpdate(TermReader& in, const Dataset& protocol);

}  // namespace hopgraph::sparql
