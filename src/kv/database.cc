#include "kv/database.h"

#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "base/bytes.h"
#include "kv/folder_lock.h"
#include "kv/rocks.h"
#include "kv/table_writers.h"

namespace hopgraph::kv {
namespace {

// Covers the layout of every area. A release opens each version up to its own.
constexpr uint64_t kFormatVersion = 1;

// The least key above all that start with `prefix`. No key starts with the byte 0xff.
std::string EndOfPrefix(std::string_view prefix) {
  std::string end(prefix);
  while (end.ends_with('\xff')) end.pop_back();
  if (end.empty()) return "\xff";
  ++end.back();
  return end;
}

// Keeps the last value put under each key.
struct PutCollector final : rocksdb::WriteBatch::Handler {
  void Put(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
    values[key.ToStringView()] = value.ToStringView();
  }

  std::map<std::string_view, std::string_view> values;
};

// RocksDB takes a folder without this file for a new one, and deletes the tables that it finds.
Status CheckCurrentFile(const std::filesystem::path& folder) {
  std::error_code error;
  if (exists(folder / "CURRENT", error) || error) return OkStatus();
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".sst" || entry.path().extension() == ".log") {
      return DataLoss("the store is damaged: {} is missing", (folder / "CURRENT").string());
    }
  }
  return OkStatus();
}

// Stamps an empty database with our version, and refuses one that we cannot read.
Status CheckFormat(Database& database) {
  const std::string key(1, static_cast<char>(Area::kFormat));
  std::string value;
  HG_ASSIGN_OR_RETURN(const bool stamped, database.Get(key, value));
  if (stamped) {
    ByteReader in(value);
    const uint64_t version = in.Varint();
    if (!in.ok() || version == 0) return DataLoss("the store's format version is damaged");
    if (version <= kFormatVersion) return OkStatus();
    return FailedPrecondition(
        "a newer release wrote this store: its format is version {}, and this release reads up to "
        "version {}",
        version, kFormatVersion);
  }
  HG_RETURN_IF_ERROR(database.Scan("", [](std::string_view, std::string_view) {
    return FailedPrecondition("this database is not a hopgraph store");
  }));
  value.clear();
  PutVarint(value, kFormatVersion);
  Batch batch;
  batch.Put(key, value);
  HG_RETURN_IF_ERROR(database.Write(batch));
  return database.Sync();
}

}  // namespace

std::string KeyPrefix(Area area, Namespace space) {
  std::string prefix(1, static_cast<char>(area));
  PutBigEndian(prefix, space, sizeof space);
  return prefix;
}

struct Batch::Impl {
  void Note(const rocksdb::Status& outcome) { status.Update(ToStatus(outcome)); }

  rocksdb::WriteBatch changes;
  Status status;  // Of the first change that RocksDB refused, which Database::Write reports.
};

Batch::Batch() : impl_(std::make_unique<Impl>()) {}
Batch::Batch(Batch&&) noexcept = default;
Batch& Batch::operator=(Batch&&) noexcept = default;
Batch::~Batch() = default;

void Batch::Put(std::string_view key, std::string_view value) {
  impl_->Note(impl_->changes.Put(key, value));
}
void Batch::Append(std::string_view key, std::string_view bytes) {
  impl_->Note(impl_->changes.Merge(key, bytes));
}
void Batch::Delete(std::string_view key) { impl_->Note(impl_->changes.Delete(key)); }
size_t Batch::bytes() const { return impl_->changes.GetDataSize(); }

class Snapshot {
 public:
  explicit Snapshot(rocksdb::DB& db) : db_(db), snapshot_(db.GetSnapshot()) {}
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() { db_.ReleaseSnapshot(snapshot_); }

  static rocksdb::ReadOptions ReadOptionsOf(const Snapshot* snapshot) {
    rocksdb::ReadOptions options;
    if (snapshot != nullptr) options.snapshot = snapshot->snapshot_;
    return options;
  }

 private:
  rocksdb::DB& db_;
  const rocksdb::Snapshot* const snapshot_;
};

struct Database::Impl {
  // RocksDB asserts that a write-ahead log is not used again after an error.
  Status UseLog(absl::FunctionRef<rocksdb::Status()> use) {
    std::unique_lock guard(mutex);
    HG_RETURN_IF_ERROR(write_failure);
    guard.unlock();
    Status status = Check(use());
    guard.lock();
    write_failure.Update(status);
    return status;
  }

  Status Check(const rocksdb::Status& outcome) {
    Status status = ToStatus(outcome);
    if (outcome.IsCorruption()) {
      const std::lock_guard noting(mutex);
      damage.Update(status);
    }
    return status;
  }

  template <class Source>
  Status Scan(Source& source, rocksdb::ReadOptions reading, std::string_view prefix,
              Visitor visit) {
    const std::string end = EndOfPrefix(prefix);
    const rocksdb::Slice upper_bound(end);
    reading.iterate_upper_bound = &upper_bound;
    // No batch deletes a range. While it looks out for those, RocksDB before 8.5.2 drops an error
    // at the start of a table, and with it the rest of that level.
    reading.ignore_range_deletions = true;
    const std::unique_ptr<rocksdb::Iterator> cursor(source.NewIterator(reading));
    for (cursor->Seek(prefix); cursor->Valid(); cursor->Next()) {
      HG_RETURN_IF_ERROR(visit(cursor->key().ToStringView(), cursor->value().ToStringView()));
    }
    return Check(cursor->status());
  }

  FolderLock lock;
  Reservation memory;
  rocksdb::Options options;
  std::unique_ptr<rocksdb::Env> env = NewDatabaseEnv();
  std::unique_ptr<rocksdb::DB> db;
  std::shared_mutex writing;  // Shared by the writes under way.
  std::mutex mutex;           // Guards what follows.
  Status damage;
  Status write_failure;
};

StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& folder,
                                                   MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(FolderLock lock, FolderLock::Acquire(folder));
  HG_RETURN_IF_ERROR(CheckCurrentFile(folder));
  const MemoryShares shares(budget.limit());
  auto impl = std::make_unique<Impl>(std::move(lock), Reservation(budget), DatabaseOptions(shares));
  HG_RETURN_IF_ERROR(impl->memory.Resize(shares.total()));
  impl->options.env = impl->env.get();
  rocksdb::DB* db = nullptr;
  HG_RETURN_IF_ERROR(
      WithContext(ToStatus(rocksdb::DB::Open(impl->options, folder, &db)), folder.string()));
  impl->db.reset(db);
  std::unique_ptr<Database> database(new Database(std::move(impl)));
  HG_RETURN_IF_ERROR(WithContext(CheckFormat(*database), folder.string()));
  return database;
}

Database::Database(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Database::~Database() = default;

std::filesystem::path Database::folder() const { return impl_->db->GetName(); }

StatusOr<bool> Database::Get(std::string_view key, std::string& value,
                             const Snapshot* snapshot) const {
  const rocksdb::Status status = impl_->db->Get(Snapshot::ReadOptionsOf(snapshot), key, &value);
  if (status.IsNotFound()) return false;
  HG_RETURN_IF_ERROR(impl_->Check(status));
  return true;
}

Status Database::GetMany(std::span<const std::string_view> keys,
                         absl::FunctionRef<Status(size_t, std::string_view)> visit) const {
  constexpr size_t kGroup = 32;  // What RocksDB looks up together.
  std::array<rocksdb::Slice, kGroup> slices;
  std::array<rocksdb::PinnableSlice, kGroup> values;
  std::array<rocksdb::Status, kGroup> statuses;
  for (size_t first = 0; first < keys.size(); first += kGroup) {
    const size_t count = std::min(kGroup, keys.size() - first);
    std::ranges::copy(keys.subspan(first, count), slices.begin());
    impl_->db->MultiGet(rocksdb::ReadOptions(), impl_->db->DefaultColumnFamily(), count,
                        slices.data(), values.data(), statuses.data(), /*sorted_input=*/true);
    for (size_t i = 0; i < count; ++i) {
      if (statuses[i].IsNotFound()) continue;
      HG_RETURN_IF_ERROR(impl_->Check(statuses[i]));
      HG_RETURN_IF_ERROR(visit(first + i, values[i].ToStringView()));
      values[i].Reset();
    }
  }
  return OkStatus();
}

Status Database::Scan(std::string_view prefix, Visitor visit, const Snapshot* snapshot) const {
  return impl_->Scan(*impl_->db, Snapshot::ReadOptionsOf(snapshot), prefix, visit);
}

Status Database::ScanTable(const std::filesystem::path& file, std::string_view prefix,
                           Visitor visit) const {
  rocksdb::SstFileReader table(impl_->options);
  HG_RETURN_IF_ERROR(impl_->Check(table.Open(file)));
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  return impl_->Scan(table, options, prefix, visit);
}

std::shared_ptr<const Snapshot> Database::TakeSnapshot() const {
  return std::make_shared<const Snapshot>(*impl_->db);
}

Status Database::Write(Batch& batch) {
  HG_RETURN_IF_ERROR(batch.impl_->status);
  const std::shared_lock writing(impl_->writing);
  return impl_->UseLog(
      [&] { return impl_->db->Write(rocksdb::WriteOptions(), &batch.impl_->changes); });
}

Status Database::Sync() {
  {
    // Learns how the writes under way end, but holds back no later ones while the disk works.
    const std::lock_guard writing(impl_->writing);
  }
  return impl_->UseLog([&] { return impl_->db->SyncWAL(); });
}

Status Database::Scrub() const {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  return impl_->Check(impl_->db->VerifyChecksum(options));
}

Status Database::damage() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->damage;
}

StatusOr<std::unique_ptr<TableWriter>> Database::NewTable(const std::filesystem::path& file) const {
  return CreateTable(impl_->options, file);
}

Status Database::WriteTable(const Batch& batch, const std::filesystem::path& file) const {
  HG_RETURN_IF_ERROR(batch.impl_->status);
  const rocksdb::WriteBatch& changes = batch.impl_->changes;
  if (changes.HasDelete() || changes.HasMerge()) {
    return Internal("a table can hold only puts");
  }
  PutCollector puts;
  HG_RETURN_IF_ERROR(ToStatus(changes.Iterate(&puts)));
  HG_ASSIGN_OR_RETURN(const auto table, NewTable(file));
  for (const auto& [key, value] : puts.values) HG_RETURN_IF_ERROR(table->Put(key, value));
  return table->Finish();
}

Status Database::Ingest(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) return OkStatus();
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;  // Leaves the files as they were checksummed.
  return impl_->Check(impl_->db->IngestExternalFile({files.begin(), files.end()}, options));
}

Status DeleteKeys(const Database& database, std::string_view prefix, Batch& batch) {
  return database.Scan(prefix, [&](std::string_view key, std::string_view) {
    batch.Delete(key);
    return OkStatus();
  });
}

}  // namespace hopgraph::kv
