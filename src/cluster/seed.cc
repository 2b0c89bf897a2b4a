#include "cluster/seed.h"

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

void SeedCatalog(std::span<const NodeId> predicates, NodeId next_node_id, kv::Batch& batch) {
  std::string changes;
  EncodeServerJoined(LocalServer(), changes);
  for (const NodeId predicate : predicates) {
    EncodeTabletPlaced(kDefaultNamespace, predicate, kFirstServer, changes);
  }
  Progress progress{.catalog_version = changes.size()};
  progress.set_id_limit(kDefaultNamespace, next_node_id);
  PutCheckpoint(progress, changes, batch);
}

}  // namespace hopgraph
