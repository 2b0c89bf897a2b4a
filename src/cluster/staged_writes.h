#pragma once

#include <memory>

#include "cluster/cluster.h"
#include "cluster/table_calls.h"
#include "txn/committer.h"

namespace hopgraph {

// Stages through `committer`, which like `context` must outlive the result. Writes that stay small
// are held in memory, and become an ordinary commit.
std::unique_ptr<StagedWrites> MakeStagedWrites(Committer& committer, TableHosts hosts,
                                               RequestContext& context);

}  // namespace hopgraph
