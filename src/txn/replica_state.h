// What a replica keeps in kv::Area::kReplica.
#pragma once

#include <absl/container/inlined_vector.h>

#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "kv/database.h"
#include "log/record.h"
#include "txn/free_uids.h"

namespace hopgraph {

// The byte after the area's prefix. Stored on disk.
enum class ReplicaKey : char {
  kBegun = 'b',      // Present while the commit of a stage is partly applied.
  kCatalog = 'c',    // Then the version before the changes that are the value.
  kHistory = 'h',    // Then the first record of a group; or alone, which of them are kept.
  kCopy = 'k',       // Then a piece. The value is how far its copy has come.
  kIdentity = 'i',   // The token of a storage node. One process on its own has none.
  kLogRecord = 'l',  // Then its index. Only a storage node keeps these.
  kOutcome = 'o',    // Then a slot. The value is a transaction and the timestamp of its commit.
  kProgress = 'p',
  kStagePart = 's',  // Then the stage and the part's place in it.
  kTable = 't',      // Then a stage and its table's number; or the stage alone, once it is sealed.
  kUntidy = 'u',     // Then a tablet that may have statements of pieces that are elsewhere.
};

// These keys concern the whole process, and so lie in the default namespace.
inline std::string KeyOf(ReplicaKey key) {
  return kv::KeyPrefix(kv::Area::kReplica, kDefaultNamespace) + static_cast<char>(key);
}
inline std::string KeyOf(ReplicaKey key, uint64_t number) {
  std::string out = KeyOf(key);
  PutBigEndian(out, number);
  return out;
}

struct SpaceProgress {
  Namespace space = kDefaultNamespace;
  NodeId id_limit = kFirstNodeId;  // The id that the next name will be bound to.
  UidState uids;
};

// How far the log has been applied. With the catalog, it is a checkpoint.
struct Progress {
  LogPosition position;
  Timestamp timestamp = 0;
  Catalog::Version catalog_version = 0;
  // The replica started from a checkpoint at this timestamp, and has seen only later commits.
  Timestamp restored_at = 0;
  bool ends_load = false;  // The last group committed a stage, or had a large commit.
  Timestamp horizon = 0;   // The oldest snapshot that may be read.
  absl::InlinedVector<SpaceProgress, 1> spaces;

  SpaceProgress of(Namespace space) const;
  SpaceProgress& Edit(Namespace space);
  NodeId id_limit(Namespace space) const { return of(space).id_limit; }
};

std::string EncodeProgress(const Progress& progress);
Progress DecodeProgress(ByteReader& in);

// Adds to `batch` the whole state of a replica that has had none.
void PutCheckpoint(const Progress& progress, std::string_view catalog_changes, kv::Batch& batch);

}  // namespace hopgraph
