#pragma once

#include "exec/stage.h"

namespace hopgraph {

// For a match that has a `part`.
StageOr MakeListPartStage(const Match& match, const StageSetup& setup);

}  // namespace hopgraph
