// How an offline load turns a fresh store into one that OpenLocalCluster serves.
#pragma once

#include <filesystem>
#include <span>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "kv/database.h"
#include "txn/free_uids.h"

namespace hopgraph {

// The two parts of a data folder: its kv::Database, and its local log if it has one.
inline std::filesystem::path StoreFolder(const std::filesystem::path& data) {
  return data / "store";
}
inline std::filesystem::path LogFolder(const std::filesystem::path& data) { return data / "log"; }

// True if `data`, whose open database is `store`, was ever seeded or written to, or belongs to a
// storage node. Opening and querying it do not count.
StatusOr<bool> HasHeldData(const std::filesystem::path& data, const kv::Database& store);

// Adds to `batch` the catalog of a store whose tablets, all at timestamp 0 in the default
// namespace, are `predicates` (kGraphRegistry too, if it has statements), and whose dictionary
// binds the ids below `next_node_id`.
//
// The values in the tablets must obey `schema`, whose predicates carry their ids; its token indexes
// are built once the store is opened. `uids.free` must have lost, by Take or Remove, every uid in
// the tablets, those of reserved IRIs too.
void SeedCatalog(std::span<const NodeId> predicates, NodeId next_node_id, kv::Batch& batch,
                 SchemaChange schema = {}, const UidState& uids = {});

}  // namespace hopgraph
