// What keeps every piece on enough nodes, and below its size.
#pragma once

#include "cluster/layout.h"

namespace hopgraph {

// Plans the next step for each piece that needs one: ends its copy, takes it from a node that is
// leaving, copies it again, or spreads it over more zones. A holder is removed only while a sound
// one is up.
void PlanRepairs(Layout& layout);

// Halves the pieces of more than `limit` statements.
void PlanSplits(Layout& layout, uint64_t limit);

}  // namespace hopgraph
