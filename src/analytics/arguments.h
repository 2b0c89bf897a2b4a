#pragma once

#include <span>
#include <vector>

#include "base/status.h"
#include "hopgraph/algorithm.h"
#include "term/column.h"

namespace hopgraph::analytics {

// What the arguments of one invocation mean. Nodes are as the arguments gave them, or kName terms.
struct Arguments {
  struct Seed {
    size_t set;
    OwnedTerm vertex;
  };

  std::vector<Argument> numbers;  // One for each parameter.
  std::vector<Seed> seeds;
  // One for each seed set, then the one that only declares a vertex, then their predicate.
  Column markers;
};

// Checks positional arguments, of which an unbound one takes its default.
StatusOr<Arguments> BindArguments(const Algorithm& algorithm, std::span<const OwnedTerm> given);

}  // namespace hopgraph::analytics
