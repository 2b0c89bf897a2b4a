#include "cluster/seed.h"

#include <absl/container/flat_hash_set.h>

#include "cluster/data_folder.h"
#include "log/local_log.h"
#include "txn/replica_state.h"

namespace hopgraph {

StatusOr<bool> HasHeldData(const std::filesystem::path& data, const kv::Database& store) {
  for (const ReplicaKey key : {ReplicaKey::kIdentity, ReplicaKey::kProgress}) {
    std::string value;
    HG_ASSIGN_OR_RETURN(const bool found, store.Get(KeyOf(key), value));
    if (found) return true;
  }
  return LocalLog::HasSegments(LogFolder(data));
}

void SeedCatalog(std::span<const NodeId> predicates, NodeId next_node_id, kv::Batch& batch,
                 SchemaChange schema, const UidState& uids) {
  std::string changes;
  EncodeServerJoined(LocalServer(), changes);
  const auto place = [&](NodeId predicate) {
    EncodePiecePlaced({.tablet = {kDefaultNamespace, predicate}, .holders = {kFirstServer}},
                      changes);
  };
  place(kDictionary);
  for (const NodeId predicate : predicates) place(predicate);
  absl::flat_hash_set<NodeId> placed(predicates.begin(), predicates.end());
  for (PredicateSchema& predicate : schema.predicates) {
    for (IndexSchema& index : predicate.indexes) index.ready = !HasTokenFamily(index.tokenizer);
    if (!placed.insert(predicate.id).second) continue;
    place(predicate.id);
    EncodeTabletFilled(kDefaultNamespace, predicate.id, false, changes);
  }
  if (!schema.predicates.empty() || !schema.types.empty()) {
    EncodeSchemaChanged(kDefaultNamespace, schema, changes);
  }
  Progress progress{.catalog_version = changes.size()};
  progress.spaces.push_back({kDefaultNamespace, next_node_id, uids});
  PutCheckpoint(progress, changes, batch);
}

}  // namespace hopgraph
