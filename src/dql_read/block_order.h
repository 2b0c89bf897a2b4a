#pragma once

#include <vector>

#include "base/status.h"
#include "dql/query.h"

namespace hopgraph::dql {

// The positions of the blocks, each after those that define the variables that it uses.
StatusOr<std::vector<size_t>> OrderBlocks(const std::vector<Field>& blocks);

}  // namespace hopgraph::dql
