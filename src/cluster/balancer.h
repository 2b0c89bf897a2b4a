// Evens out the nodes by size and load, and keeps predicates that are often joined together.
#pragma once

#include "cluster/layout.h"
#include "cluster/usage.h"

namespace hopgraph {

// Sets the weights of the pieces and the nodes. A piece weighs its share of all statements plus its
// share of all reads.
void Weigh(Layout& layout, const Usage& usage);

// Plans moves, in a layout that is weighed and whose pieces have all their copies. Repeating this
// with the same weights comes to an end.
void PlanBalance(Layout& layout, const Usage& usage);

}  // namespace hopgraph
