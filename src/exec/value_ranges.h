#pragma once

#include <span>
#include <vector>

#include "expr/ordering.h"
#include "plan/pipeline.h"

namespace hopgraph {

// Ascending, disjoint ranges of the value index that hold every term within all of the bounds, of
// which there is at least one.
std::vector<TermRange> RangesWithin(std::span<const ValueBound> bounds);

}  // namespace hopgraph
