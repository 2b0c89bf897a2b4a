// The table files of a bulk load, from their arrival on a server until the log publishes them.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "kv/database.h"
#include "storage/store.h"
#include "txn/entry.h"

namespace hopgraph {

// A table travels in chunks of this size, but for its last. Its checksum is that of all in turn.
inline constexpr size_t kTableChunkBytes = 1 << 20;
uint64_t ExtendTableChecksum(uint64_t checksum, std::string_view chunk);

// Only one stage at a time has tables. Thread-safe.
class IncomingTables {
 public:
  explicit IncomingTables(kv::Database& database)
      : database_(database), root_(database.folder() / "incoming") {}

  // For the load's coordinator. Each is harmless to repeat, and fails with Aborted unless the stage
  // is expected.
  Status Write(StageId stage, uint64_t table, uint64_t offset, std::string_view chunk);
  // Reads the file back, compares its checksum and syncs it.
  Status Finish(StageId stage, uint64_t table, uint64_t checksum, std::string_view summary);
  // Fails unless exactly so many are finished. They then survive any crash.
  Status Seal(StageId stage, uint64_t tables);

  // For the thread that applies the log.
  Status Expect(StageId stage);
  bool Expects(StageId stage) const;
  // New links to the sealed tables, which Store::Ingest may take while the files stay for a replay.
  StatusOr<std::vector<BuiltTable>> Link(StageId stage) const;
  // Of every stage.
  Status Discard();

 private:
  std::filesystem::path FolderOf(StageId stage) const;
  std::filesystem::path FileOf(StageId stage, uint64_t table) const;
  Status CheckExpected(StageId stage) const;

  kv::Database& database_;
  const std::filesystem::path root_;
};

}  // namespace hopgraph
