// Spares a deep and narrow @recurse its plan for each level.
#pragma once

#include <span>

#include "dql_read/session.h"

namespace hopgraph::dql {

// Whether nodes may join the levels of the @recurse `block` before their turn, and whether that
// pays after `depth` levels, the last with `width` new nodes.
bool ShouldReadAhead(Session& session, const Field& block, size_t depth, size_t width);

// What the block reaches from `nodes` by those of its fields that keep every edge, in one plan.
StatusOr<Column> ReadAhead(Session& session, const Field& block, std::span<const NodeId> nodes);

}  // namespace hopgraph::dql
