#pragma once

#include <memory>

#include "base/request_context.h"
#include "cluster/cluster.h"
#include "coordinator/coordinator.h"
#include "coordinator/write_turns.h"

namespace hopgraph {

struct LoadOptions {
  GraphTarget::Type type = GraphTarget::Type::kDataset;
  OwnedTerm graph;  // The name of a kNamed target.
  bool replace = false;
};

// Calls `attempt`, which stages and commits a load from scratch files, again if it fails in a way
// that has written nothing and may pass. The last try sends no tables, and so needs no holder.
Status RetryStaging(absl::FunctionRef<Status(bool as_tables)> attempt);

// A small load is one transaction. A larger one goes to the storage nodes as tables where its
// tablets are empty, and otherwise in parts through the log; both wait on their disks for the
// commit. The references must outlive the load.
std::unique_ptr<Load> MakeLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                               LoadOptions options);

}  // namespace hopgraph
