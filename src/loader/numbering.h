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
StatusOr<Numbering> NumberNodes(const Workspace& workspace, const kv::Database& database,
                                Input& input, const BulkLoader::Progress& progress);

// The same for a store that has a dictionary: `bind`, as Cluster::Bind, gets the names in about
// that order, from several threads.
using BindNames = absl::FunctionRef<StatusOr<Column>(const Column& names)>;
Status BindNodes(const Workspace& workspace, Input& input, BindNames bind);

}  // namespace hopgraph::loader
