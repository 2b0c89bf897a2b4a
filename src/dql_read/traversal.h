// Walks a block from its root, level by level.
#pragma once

#include "dql_read/level.h"
#include "dql_read/session.h"

namespace hopgraph::dql {

// Reads a block that has a root function into new `levels`, and defines its variables. The result
// has one list, of the root's nodes or groups.
StatusOr<Output> Traverse(Session& session, const Field& block, Levels& levels);

}  // namespace hopgraph::dql
