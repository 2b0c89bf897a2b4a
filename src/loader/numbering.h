// The second phase of a load: the runs' names become one dictionary.
#pragma once

#include <filesystem>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "loader/bulk_loader.h"
#include "loader/intake.h"
#include "loader/workspace.h"

namespace hopgraph::loader {

struct Numbering {
  NodeId next_id = kFirstNodeId;
  std::vector<std::filesystem::path> tables;  // The dictionary.
};

// Numbers the nodes densely, by predicate set and then by name, so that the subjects of a predicate
// lie in few ranges. Sets the `ids` of each run and the `id` of each predicate.
StatusOr<Numbering> NumberNodes(const Workspace& workspace, Input& input,
                                const BulkLoader::Progress& progress);

}  // namespace hopgraph::loader
