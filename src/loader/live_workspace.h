// What loads into a store that is in use have in common.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "cluster/bulk_tablets.h"
#include "loader/tablets.h"
#include "loader/workspace.h"

namespace hopgraph::loader {

struct LiveWorkspace : Workspace {
  // Empty if the budget has no room now. `context` must outlive the result.
  static std::optional<LiveWorkspace> Reserve(RequestContext& context);

  // Builds and sends the tables of those predicates of `partitions` that `tablets` has.
  Status Fill(BulkTablets& tablets, const std::vector<Partition>& partitions,
              Contested contested = {}) const;

  Reservation memory;
};

struct PredicateSize {
  NodeId predicate;
  uint64_t statements;
  uint64_t bytes;  // Roughly, in memory.
};

// The predicates that repay tables of their own.
std::vector<NodeId> LargePredicates(std::vector<PredicateSize> sizes);

}  // namespace hopgraph::loader
