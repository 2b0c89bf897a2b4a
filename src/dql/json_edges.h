#pragma once

#include <cstdint>

#include "dql/json_tree.h"
#include "dql/parser.h"

namespace hopgraph::dql {

// ParseJsonEdges, for a value of `tree`.
Status ReadJsonEdges(const JsonTree& tree, const JsonValue& value, Action action, Edges& edges,
                     uint64_t& next_blank);

}  // namespace hopgraph::dql
