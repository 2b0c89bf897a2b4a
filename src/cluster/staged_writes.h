#pragma once

#include <memory>

#include "cluster/cluster.h"
#include "cluster/storage_calls.h"
#include "txn/committer.h"

namespace hopgraph {

// Stages through `committer`, which like `calls` and `context` must outlive the result. Writes that
// stay small are held in memory, and become an ordinary commit.
std::unique_ptr<StagedWrites> MakeStagedWrites(Committer& committer, const StorageCalls& calls,
                                               RequestContext& context);

}  // namespace hopgraph
