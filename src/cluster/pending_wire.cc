#include "cluster/pending_wire.h"

#include <absl/container/flat_hash_set.h>

#include "cluster/wire.h"

namespace hopgraph {

internode::PendingWrites PackPending(const PendingWrites& pending,
                                     const internode::WantedLayers& wanted) {
  const absl::flat_hash_set<uint64_t> ids(wanted.ids().begin(), wanted.ids().end());
  internode::PendingWrites packed;
  packed.set_clears(Pack(pending.clears));
  for (const auto& [predicate, layers] : pending.tablets) {
    for (const auto& layer : layers) {
      internode::PendingWrites::Layer& entry = *packed.add_layers();
      entry.set_id(layer->id);
      if (wanted.all() || !layer->large() || ids.contains(layer->id)) {
        entry.set_writes(Pack(layer->writes));
      }
    }
  }
  return packed;
}

StatusOr<std::shared_ptr<const PendingWrites>> UnpackPending(const internode::PendingWrites& packed,
                                                             LayerCache& cache,
                                                             internode::WantedLayers& missing) {
  auto pending = std::make_shared<PendingWrites>();
  HG_ASSIGN_OR_RETURN(pending->clears, UnpackWrites(packed.clears()));
  WriteLayers received;
  for (const internode::PendingWrites::Layer& entry : packed.layers()) {
    std::shared_ptr<const WriteLayer> layer = cache.Find(entry.id());
    if (!layer && entry.writes().empty()) {
      missing.add_ids(entry.id());
      continue;
    }
    if (!layer) {
      HG_ASSIGN_OR_RETURN(WriteSet writes, UnpackWrites(entry.writes()));
      if (writes.tablets.size() != 1) return DataLoss("a layer of writes is not of one tablet");
      layer = std::make_shared<const WriteLayer>(WriteLayer{entry.id(), std::move(writes)});
      if (layer->large()) received.push_back(layer);
    }
    pending->tablets[layer->predicate()].push_back(layer);
  }
  // Only now, since making room for one could drop another that is yet to be found.
  for (const auto& layer : received) cache.Put(layer->id, layer, layer->bytes);
  if (!missing.ids().empty()) pending = nullptr;
  return pending;
}

void WantMore(const internode::WantedLayers& missing, internode::WantedLayers& wanted) {
  wanted.set_all(!wanted.ids().empty());
  *wanted.mutable_ids() = missing.ids();
}

}  // namespace hopgraph
