// The third phase of a load: statements take their final ids and are filed by predicate.
#pragma once

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "loader/bulk_loader.h"
#include "loader/intake.h"
#include "loader/scratch.h"
#include "loader/workspace.h"

namespace hopgraph::loader {

// One predicate of any size, or several with neighbouring ids that are small enough to be sorted in
// memory together.
struct Partition {
  NodeId first_predicate = 0;
  size_t predicate_count = 0;
  uint64_t default_rows = 0;
  uint64_t named_rows = 0;
  uint64_t bytes = 0;  // An estimate of the memory that the statements take.
  Spill statements;    // Packed Quads, in no order.
};

// The partitions ascend by predicate.
StatusOr<std::vector<Partition>> PartitionStatements(const Workspace& workspace, Input input,
                                                     const BulkLoader::Progress& progress);

}  // namespace hopgraph::loader
