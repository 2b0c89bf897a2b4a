#pragma once

#include <span>

#include "dql_read/level.h"

namespace hopgraph::dql {

// For the levels of a @recurse without loops. A branch is a sequence of predicates from the root.
// A node that several branches reach at one depth keeps its edges only in the first; the others get
// a copy without edges. The copies follow a level's nodes, which are then fit only to be encoded.
void ShowEdgesOnce(std::span<Level* const> levels);

}  // namespace hopgraph::dql
