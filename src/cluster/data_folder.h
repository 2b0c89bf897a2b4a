// Opens a data folder for one role, and refuses one that belongs to the other.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "base/memory_budget.h"
#include "catalog/catalog.h"
#include "kv/database.h"
#include "txn/replica.h"

namespace hopgraph {

// The only server of one process on its own.
inline ServerRecord LocalServer() { return {0, "local"}; }

struct DataFolder {
  std::unique_ptr<kv::Database> database;
  uint64_t token = 0;
  std::unique_ptr<Replica> replica;
};

StatusOr<DataFolder> OpenStandaloneFolder(const std::filesystem::path& data, MemoryBudget& budget);
// Gives a fresh folder its identity, durably.
StatusOr<DataFolder> OpenStorageNodeFolder(const std::filesystem::path& data, MemoryBudget& budget);

}  // namespace hopgraph
