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

// A small load is one transaction. A larger one goes to the storage nodes in parts, which wait on
// their disks for the commit. The references must outlive the load.
std::unique_ptr<Load> MakeLoad(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                               LoadOptions options);

}  // namespace hopgraph
