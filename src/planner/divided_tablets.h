// Patterns on a tablet that is divided among several servers.
#pragma once

#include "planner/builder.h"

namespace hopgraph {

// Adds `match`, whose pattern the frame has bound already, once for each server that it needs. If
// `routed`, every row binds the subject, and goes only to the server that has it.
void AddMatchOnTablet(Match match, const TabletInfo& tablet, bool routed, Frame& frame);

// Copies the filters that follow such a match into each of its branches, so that they run where the
// data is.
void PushFiltersIntoShares(Pipeline& pipeline);

}  // namespace hopgraph
