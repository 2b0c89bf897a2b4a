#pragma once

#include "plan/pipeline.h"
#include "plan/var_set.h"

namespace hopgraph {

// Narrows the outputs of each step to what is read after it, given that `live` is read at the end,
// and drops the steps that this leaves without effect. Returns what the pipeline reads of its
// input. There must be no hops yet.
VarSet PruneColumns(Pipeline& pipeline, VarSet live);

}  // namespace hopgraph
