// RocksDB behind a light header. One Database holds all that a storage process keeps.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"

namespace hopgraph::kv {

// The first byte of every key says who owns it. Stored on disk.
enum class Area : char {
  kFormat = 0,     // The format version, which Database::Open checks.
  kReplica = 1,    // Identity, applied position, catalog and staged writes.
  kNamesById = 2,  // The dictionary's blocks.
  kIdsByName = 3,  // The dictionary's hash index.
  kTablets = 4,    // Which tablets exist, and their directories.
  kBlocks = 5,
  kDeltas = 6,
};

// The prefix of the keys that `area` has in a namespace.
std::string KeyPrefix(Area area, Namespace space);

// Changes that take effect together or not at all.
class Batch {
 public:
  Batch();
  Batch(Batch&&) noexcept;
  Batch& operator=(Batch&&) noexcept;
  ~Batch();

  void Put(std::string_view key, std::string_view value);
  // Adds `bytes` to the end of the key's value, if it has one, without reading it.
  void Append(std::string_view key, std::string_view bytes);
  void Delete(std::string_view key);
  size_t bytes() const;

 private:
  friend class Database;
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Keeps the state of one moment readable. Must not outlive its Database.
class Snapshot;

// Writes one table file for Database::Ingest. Keys must ascend strictly.
class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual Status Put(std::string_view key, std::string_view value) = 0;
  // Syncs the file. At least one key must have been put.
  virtual Status Finish() = 0;
};

// Passes the bytes of a table file to `sink` as they are made, for a database elsewhere. Once that
// has failed, so does the writer.
StatusOr<std::unique_ptr<TableWriter>> StreamTable(std::function<Status(std::string_view)> sink);

// Thread-safe. Corruption is reported as DataLoss, and a full disk as ResourceExhausted.
class Database {
 public:
  using Visitor = absl::FunctionRef<Status(std::string_view key, std::string_view value)>;

  // Creates the folder if needed. Fails with FailedPrecondition if another process has it open or
  // a newer release wrote it. RocksDB's own memory is reserved from `budget`.
  static StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& folder,
                                                  MemoryBudget& budget);
  ~Database();

  std::filesystem::path folder() const;

  // Returns false if the key is absent. A null snapshot reads the newest state.
  StatusOr<bool> Get(std::string_view key, std::string& value,
                     const Snapshot* snapshot = nullptr) const;
  // Visits those of `keys`, which must ascend, that are present. Quicker than a Get for each.
  Status GetMany(std::span<const std::string_view> keys,
                 absl::FunctionRef<Status(size_t index, std::string_view value)> visit) const;
  // Visits the keys that start with `prefix`, ascending, until `visit` fails.
  Status Scan(std::string_view prefix, Visitor visit, const Snapshot* snapshot = nullptr) const;
  std::shared_ptr<const Snapshot> TakeSnapshot() const;

  // Not durable until Sync, but a crash loses only a suffix of the batches written. After either
  // has failed, both repeat that failure.
  Status Write(Batch& batch);
  Status Sync();

  StatusOr<std::unique_ptr<TableWriter>> NewTable(const std::filesystem::path& file) const;
  // As Scan, in a finished table that has not been moved in.
  Status ScanTable(const std::filesystem::path& file, std::string_view prefix, Visitor visit) const;
  // Writes a batch of nothing but puts as a table, so that it can take effect with an Ingest.
  Status WriteTable(const Batch& batch, const std::filesystem::path& file) const;
  // Moves finished tables in, durably, all or none. Their key ranges should not overlap.
  Status Ingest(const std::vector<std::filesystem::path>& files);

  // Reads every table from the disk and checks its checksums.
  Status Scrub() const;
  // The first corruption that any call has met, or OK.
  Status damage() const;

 private:
  struct Impl;
  explicit Database(std::unique_ptr<Impl> impl);
  const std::unique_ptr<Impl> impl_;
};

// Adds to `batch` the deletion of every key that now starts with `prefix`.
Status DeleteKeys(const Database& database, std::string_view prefix, Batch& batch);

}  // namespace hopgraph::kv
