#pragma once

#include "plan/pipeline.h"

namespace hopgraph {

// Wraps each longest run of steps that one storage node can do into a hop, together with the
// filters, groups, sorts and limits that follow it. Then numbers all the steps.
void PlaceHops(Pipeline& pipeline);

}  // namespace hopgraph
