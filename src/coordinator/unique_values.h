#pragma once

#include "cluster/cluster.h"

namespace hopgraph {

// Fails with InvalidArgument if, after `writes`, two subjects would share a value that they insert
// into a @unique predicate. Adds what it reads to `reads`, and may replace the pending writes of
// `snapshot`.
Status CheckUniqueValues(RequestContext& context, Snapshot& snapshot, const WriteSet& writes,
                         ReadSet& reads);

}  // namespace hopgraph
