// The last phase of a load: each family of each predicate is sorted and written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/status.h"
#include "loader/bulk_loader.h"
#include "loader/partitioning.h"
#include "loader/workspace.h"

namespace hopgraph::loader {

struct Tablets {
  uint64_t statements = 0;  // Distinct, and without those of the graph registry.
  std::vector<std::filesystem::path> tables;
};

StatusOr<Tablets> BuildTablets(const Workspace& workspace, std::vector<Partition> partitions,
                               const BulkLoader::Progress& progress);

}  // namespace hopgraph::loader
