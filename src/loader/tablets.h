// The last phase of a load: each family of each predicate is sorted and written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include <functional>
#include <memory>
#include "base/status.h"
#include "loader/bulk_loader.h"
#include "loader/partitioning.h"
#include "loader/workspace.h"
#include "storage/tablet_builder.h"

namespace hopgraph::loader {

// The predicates whose statements need an EdgeSettler, each with its schema if it has one.
using Contested = std::map<NodeId, const PredicateSchema*>;

struct TabletPlan {
  Contested contested;
  // Thread-safe. Each builder gets a family of one predicate, or all of a few neighbours.
  std::function<std::unique_ptr<TabletBuilder>()> new_builder;
  std::function<bool(NodeId predicate)> wanted = [](NodeId) { return true; };
};

// Returns the number of distinct statements, without those of the graph registry.
StatusOr<uint64_t> BuildTablets(const Workspace& workspace,
                                const std::vector<Partition>& partitions, const TabletPlan& plan,
                                const BulkLoader::Progress& progress);

}  // namespace hopgraph::loader
