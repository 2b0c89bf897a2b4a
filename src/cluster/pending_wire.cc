#include "cluster/pending_wire.h"

#include <absl/container/flat_hash_set.h>

#include "cluster/wire.h"

namespace hopgraph {

internode::PendingWrites PackPending(const PendingWrites& pending, const LayerIds* wanted) {
  absl::flat_hash_set<uint64_t> ids;
  if (wanted != nullptr) ids.insert(wanted->begin(), wanted->end());
  internode::PendingWrites packed;
  packed.set_clears(Pack(pending.clears));
  for (const auto& [predicate, layers] : pending.tablets) {
    for (const auto& layer : layers) {
      internode::PendingWrites::Layer& entry = *packed.add_layers();
      entry.set_id(layer->id);
      if (wanted == nullptr || !layer->large() || ids.contains(layer->id)) {
        entry.set_writes(Pack(layer->writes));
      }
    }
  }
  return packed;
}

StatusOr<std::shared_ptr<const PendingWrites>> UnpackPending(const internode::PendingWrites& packed,
                                                             LayerCache& cache, LayerIds& wanted) {
  auto pending = std::make_shared<PendingWrites>();
  HG_ASSIGN_OR_RETURN(pending->clears, UnpackWrites(packed.clears()));
  const int wanted_before = wanted.size();
  for (const internode::PendingWrites::Layer& entry : packed.layers()) {
    std::shared_ptr<const WriteLayer> layer = cache.Find(entry.id());
    if (!layer && entry.writes().empty()) {
      wanted.Add(entry.id());
      continue;
    }
    if (!layer) {
      HG_ASSIGN_OR_RETURN(WriteSet writes, UnpackWrites(entry.writes()));
      if (writes.tablets.size() != 1) return DataLoss("a layer of writes is not of one tablet");
      layer = std::make_shared<const WriteLayer>(WriteLayer{entry.id(), std::move(writes)});
      if (layer->large()) cache.Put(layer->id, layer, layer->bytes);
    }
    pending->tablets[layer->predicate()].push_back(layer);
  }
  if (wanted.size() > wanted_before) pending = nullptr;
  return pending;
}

}  // namespace hopgraph
