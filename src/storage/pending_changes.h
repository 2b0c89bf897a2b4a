#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <tuple>

#include "base/keyed_cache.h"
#include "catalog/pending_writes.h"
#include "storage/family_state.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// What a large layer does to a family, by the layer's id and the snapshot that it lies over. With
// it, a transaction's reads work only on what was written since the last one.
using LayerChangeKey = std::tuple<uint64_t, Timestamp, NodeId, Family>;
using LayerChangeCache = KeyedCache<LayerChangeKey, Change>;

// Lays a transaction's pending writes over the families of a snapshot. Not thread-safe.
class PendingChanges {
 public:
  // `pending` may be null. All must outlive this.
  PendingChanges(Tablets& tablets, LayerChangeCache& cache, Namespace space, Timestamp at,
                 const PendingWrites* pending)
      : tablets_(tablets), cache_(cache), space_(space), at_(at), pending_(pending) {}

  StatusOr<FamilyState> StateOf(NodeId predicate, Family family);

 private:
  // The state under the layers that come before `end`, or under all if that is null.
  StatusOr<FamilyState> StateBelow(const WriteLayer* end, NodeId predicate, Family family);
  StatusOr<std::shared_ptr<const Change>> ChangeOf(const WriteLayer& layer, NodeId predicate,
                                                   Family family);
  StatusOr<Change> Resolve(const WriteLayer& layer, NodeId predicate, Family family);

  Tablets& tablets_;
  LayerChangeCache& cache_;
  const Namespace space_;
  const Timestamp at_;
  const PendingWrites* const pending_;
  absl::flat_hash_map<LayerChangeKey, std::shared_ptr<const Change>> known_;
};

}  // namespace hopgraph::storage
