// The database that a command's options name.
#pragma once

#include "base/memory_budget.h"
#include "base/status.h"
#include "cli/commands.h"
#include "client/database.h"
#include "cluster/roles.h"

namespace hopgraph {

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
