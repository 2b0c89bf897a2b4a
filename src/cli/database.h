#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cluster/cluster.h"
#include "cluster/roles.h"
#include "coordinator/coordinator.h"
#include "coordinator/dql_commands.h"

namespace hopgraph {

// A coordinator and what it stands on, so that commands need not care where the data is.
struct Database {
  std::unique_ptr<Cluster> cluster;  // Null for --server.
  std::unique_ptr<RemoteSources> sources;
  std::shared_ptr<const analytics::Library> library;
  std::unique_ptr<Coordinator> coordinator;
  std::unique_ptr<DqlCommands> dql;
};

// Creates the data folder if there is none. `budget` must outlive the result.
StatusOr<Database> OpenDatabase(const DatabaseOptions& options, MemoryBudget& budget,
                                Caches caches = Caches::kOnDemand);
// Fails rather than answer from an empty store that a mistyped --data has just created.
StatusOr<Database> OpenExistingDatabase(const DatabaseOptions& options, MemoryBudget& budget);

// The target that a --graph option names.
StatusOr<GraphTarget> TargetOfOption(const std::optional<std::string>& graph);

// Fails unless each is HOST:PORT.
Status CheckAddresses(const std::vector<std::string>& addresses);

}  // namespace hopgraph
