// What an operator's order comes to in a layout.
#pragma once

#include "cluster/administration.h"
#include "cluster/layout.h"

namespace hopgraph {

// Each plans what can be done now, and returns whether the order is carried out once the planned
// edits are made. An order that cannot be is InvalidArgument or FailedPrecondition.
StatusOr<bool> PlanMove(Layout& layout, Namespace space, const Order& order);
StatusOr<bool> PlanSplit(Layout& layout, Namespace space, const Order& order);
// Plans nothing: repairs empty a node once it is marked as draining.
StatusOr<bool> CheckDrain(const Layout& layout, ServerId node);

}  // namespace hopgraph
