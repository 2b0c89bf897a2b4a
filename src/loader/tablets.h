// The last phase of a load: each family of each predicate is sorted and written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "base/status.h"
#include "loader/bulk_loader.h"
#include "loader/partitioning.h"
#include "loader/workspace.h"

namespace hopgraph::loader {

// The predicates whose statements need an EdgeSettler, each with its schema if it has one.
using Contested = std::map<NodeId, const PredicateSchema*>;

struct Tablets {
  uint64_t statements = 0;  // Distinct, and without those of the graph registry.
  std::vector<std::filesystem::path> tables;
};

StatusOr<Tablets> BuildTablets(const Workspace& workspace, std::vector<Partition> partitions,
                               const Contested& contested, const BulkLoader::Progress& progress);

}  // namespace hopgraph::loader
