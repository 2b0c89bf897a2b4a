// Holds a plan to a fan-out budget: the most rows that its patterns may match in all.
//
// The rows are counted in the run's Profile, which already comes back from each hop. So a hop stops
// by itself once it has used what was left at the plan's start, and no hop starts after the sum has
// passed that.
#pragma once

#include <cstdint>

#include "exec/stage.h"

namespace hopgraph {

// `placed` with the steps that count, for a request that has matched `spent` rows before. It must
// run with a profile.
Pipeline WithFanOutBudget(Pipeline placed, uint64_t spent, uint64_t budget);
// Whether WithFanOutBudget has added the step.
bool IsFanOutStep(const Step& step);
StageOr MakeFanOutStage(const StageSetup& setup);

// What a run has matched.
uint64_t FanOutOf(Profile& profile);
// Fails with PermissionDenied if `rows` pass the budget.
Status CheckFanOut(uint64_t rows, uint64_t budget);

}  // namespace hopgraph
