#pragma once

#include "base/status.h"
#include "term/quads.h"

namespace hopgraph {

// Returns statements from outside in the one form that the store keeps, with their own text. Fails
// with InvalidArgument, naming the place and the cause, on what is not an RDF statement.
StatusOr<Quads> CheckStatements(const Quads& quads);

}  // namespace hopgraph
