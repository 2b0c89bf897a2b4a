// RocksDB as we set it up. For this folder's .cc files only.
#pragma once

#include <rocksdb/env.h>
#include <rocksdb/options.h>
#include <rocksdb/status.h>

#include <cstddef>
#include <memory>

#include "base/status.h"

namespace hopgraph::kv {

Status ToStatus(const rocksdb::Status& status);

// RocksDB's shares of the budget. They are small because the layers above cache decoded blocks.
struct MemoryShares {
  static constexpr int kMemtables = 2;

  explicit MemoryShares(size_t limit);
  size_t total() const { return kMemtables * memtable + block_cache; }

  size_t memtable;
  size_t block_cache;  // Holds the indexes and filters too.
};

rocksdb::Options DatabaseOptions(const MemoryShares& shares);
// The file system for one database, in which a power cut loses only a suffix of the writes.
std::unique_ptr<rocksdb::Env> NewDatabaseEnv();

}  // namespace hopgraph::kv
