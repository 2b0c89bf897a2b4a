// A transaction's pending writes, between processes. A large layer travels as its id alone, until
// the receiver says that it lacks it. For this folder's .cc files only.
#pragma once

#include <memory>

#include "base/keyed_cache.h"
#include "catalog/pending_writes.h"
#include "cluster/rpc.h"

namespace hopgraph {

using LayerCache = KeyedCache<uint64_t, WriteLayer>;

// With the writes of the small layers and of the `wanted` ones.
internode::PendingWrites PackPending(const PendingWrites& pending,
                                     const internode::WantedLayers& wanted);

// Null if some layers are neither in `packed` nor in `cache`, and are therefore `missing`.
StatusOr<std::shared_ptr<const PendingWrites>> UnpackPending(const internode::PendingWrites& packed,
                                                             LayerCache& cache,
                                                             internode::WantedLayers& missing);

// Sets what the next try asks for. After a second miss that is all, so the third try is the last.
void WantMore(const internode::WantedLayers& missing, internode::WantedLayers& wanted);

}  // namespace hopgraph
