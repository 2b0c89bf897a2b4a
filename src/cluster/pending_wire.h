// A transaction's pending writes, between processes. A large layer travels as its id alone, until
// the receiver says that it lacks it. For this folder's .cc files only.
#pragma once

#include <memory>

#include "base/keyed_cache.h"
#include "catalog/pending_writes.h"
#include "cluster/rpc.h"

namespace hopgraph {

using LayerCache = KeyedCache<uint64_t, WriteLayer>;
using LayerIds = google::protobuf::RepeatedField<uint64_t>;

// With the writes of the small layers and of the `wanted` ones, or of all if that is null.
internode::PendingWrites PackPending(const PendingWrites& pending, const LayerIds* wanted);

// Null if some layers are neither in `packed` nor in `cache`. Their ids are then added to `wanted`.
StatusOr<std::shared_ptr<const PendingWrites>> UnpackPending(const internode::PendingWrites& packed,
                                                             LayerCache& cache, LayerIds& wanted);

}  // namespace hopgraph
