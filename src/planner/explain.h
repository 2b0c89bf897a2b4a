#pragma once

#include <string>

#include "exec/profile.h"
#include "plan/pipeline.h"
#include "planner/planning_context.h"

namespace hopgraph {

// The plan as an indented table of steps. With a profile, each has what it measured.
std::string DescribePlan(const Pipeline& pipeline, const PlanningContext& context,
                         const TabletMap& tablets, Profile* profile);
// One line of that, without its figures.
std::string DescribeStep(const Step& step, const PlanningContext& context,
                         const TabletMap& tablets);

}  // namespace hopgraph
