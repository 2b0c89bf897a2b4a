#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "catalog/pending_writes.h"
#include "txn/transaction_id.h"

namespace hopgraph {

// What fixes a snapshot.
struct SnapshotPoint {
  Timestamp timestamp = 0;
  NodeId id_limit = 0;
  Catalog::Version catalog_version = 0;
  uint64_t uid_count = 0;
  // Of an interactive transaction. Its writes are null if there are none.
  TransactionId transaction = 0;
  std::shared_ptr<const PendingWrites> writes;
};

}  // namespace hopgraph
