#include "kv/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/flush_block_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "base/bytes.h"
#include "kv/folder_lock.h"

namespace hopgraph::kv {
namespace {

// Covers the layout of every area. A release opens each version up to its own.
constexpr uint64_t kFormatVersion = 1;
constexpr size_t kMiB = size_t{1} << 20;

Status ToStatus(const rocksdb::Status& status) {
  if (status.ok()) return OkStatus();
  if (status.IsCorruption()) return DataLoss("the store is damaged: {}", status.ToString());
  if (status.IsNoSpace()) return ResourceExhausted("the disk is full: {}", status.ToString());
  return Internal("the store failed: {}", status.ToString());
}

// The least key above all that start with `prefix`. No key starts with the byte 0xff.
std::string EndOfPrefix(std::string_view prefix) {
  std::string end(prefix);
  while (end.ends_with('\xff')) end.pop_back();
  if (end.empty()) return "\xff";
  ++end.back();
  return end;
}

class Concatenation final : public rocksdb::AssociativeMergeOperator {
 public:
  const char* Name() const override { return "hopgraph.Concatenation"; }
  bool Merge(const rocksdb::Slice& /*key*/, const rocksdb::Slice* head, const rocksdb::Slice& tail,
             std::string* joined, rocksdb::Logger* /*logger*/) const override {
    joined->assign(head == nullptr ? std::string_view() : head->ToStringView());
    joined->append(tail.ToStringView());
    return true;
  }
};

// Also ends a table's block before a large value, or reading a small neighbour would read that too.
class LargeValuesApart final : public rocksdb::FlushBlockPolicyFactory {
 public:
  const char* Name() const override { return "hopgraph.LargeValuesApart"; }

  rocksdb::FlushBlockPolicy* NewFlushBlockPolicy(
      const rocksdb::BlockBasedTableOptions& options,
      const rocksdb::BlockBuilder& block) const override {
    return new Policy(rocksdb::FlushBlockBySizePolicyFactory().NewFlushBlockPolicy(options, block));
  }

 private:
  class Policy final : public rocksdb::FlushBlockPolicy {
   public:
    explicit Policy(rocksdb::FlushBlockPolicy* by_size) : by_size_(by_size) {}

    bool Update(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
      const bool has_entries = std::exchange(has_entries_, true);
      return by_size_->Update(key, value) || (has_entries && value.size() >= kMiB);
    }

   private:
    const std::unique_ptr<rocksdb::FlushBlockPolicy> by_size_;
    bool has_entries_ = false;
  };
};

// RocksDB's shares of the budget. They are small because the layers above cache decoded blocks.
struct MemoryShares {
  static constexpr int kMemtables = 2;

  explicit MemoryShares(size_t limit)
      : memtable(std::clamp(limit / 64, kMiB, 64 * kMiB)),
        block_cache(std::clamp(limit / 64, kMiB, 1024 * kMiB)) {}
  size_t total() const { return kMemtables * memtable + block_cache; }

  size_t memtable;
  size_t block_cache;  // Holds the indexes and filters too.
};

rocksdb::BlockBasedTableOptions TableOptions(const MemoryShares& shares) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;  // Debian's build computes CRC32C in software.
  table.block_size = 8 << 10;
  table.flush_block_policy_factory = std::make_shared<LargeValuesApart>();
  table.block_cache = rocksdb::NewLRUCache(shares.block_cache);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.cache_index_and_filter_blocks = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  return table;
}

rocksdb::Options DatabaseOptions(const MemoryShares& shares) {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.merge_operator = std::make_shared<Concatenation>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(TableOptions(shares)));
  options.write_buffer_size = shares.memtable;
  options.max_write_buffer_number = MemoryShares::kMemtables;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.memtable_whole_key_filtering = true;
  options.level_compaction_dynamic_level_bytes = true;
  // Each flush spans all areas, so every four of them rewrite the whole first level.
  options.max_bytes_for_level_base = std::min(8 * shares.memtable, 256 * kMiB);
  options.target_file_size_base = std::max(shares.memtable, 8 * kMiB);
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;

  // Young files are soon rewritten; the last level and ingested tables hold nearly all bytes.
  options.compression = rocksdb::kLZ4Compression;
  options.bottommost_compression = rocksdb::kZSTD;
  options.bottommost_compression_opts.enabled = true;
  options.bottommost_compression_opts.level = 1;

  // A limit makes files open on first use, and leaves descriptors for clients.
  options.max_open_files = 512;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.allow_fallocate = false;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.db_host_id.clear();  // Or every table would carry the name of the host that wrote it.
  options.max_log_file_size = 4 * kMiB;
  options.max_manifest_file_size = 16 * kMiB;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

class SstWriter final : public TableWriter {
 public:
  explicit SstWriter(const rocksdb::Options& options)
      : writer_(rocksdb::EnvOptions(options), options, /*column_family=*/nullptr,
                /*invalidate_page_cache=*/false) {}

  Status Open(const std::filesystem::path& file) { return ToStatus(writer_.Open(file)); }
  Status Put(std::string_view key, std::string_view value) override {
    return ToStatus(writer_.Put(key, value));
  }
  Status Finish() override { return ToStatus(writer_.Finish()); }

 private:
  rocksdb::SstFileWriter writer_;
};

// Syncs each write-ahead log before the next one is created, which RocksDB does not. A power cut
// could otherwise keep the new log and lose the end of the old, and recovery would not see the gap.
class LogsInOrder final : public rocksdb::FileSystemWrapper {
 public:
  LogsInOrder() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "hopgraph.LogsInOrder"; }

  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    if (name.ends_with(".log")) {
      if (rocksdb::IOStatus synced = SyncLastLog(options); !synced.ok()) return synced;
      last_log_ = name;
    }
    return target()->NewWritableFile(name, options, file, debug);
  }

 private:
  rocksdb::IOStatus SyncLastLog(const rocksdb::FileOptions& options) {
    if (last_log_.empty()) return {};
    std::unique_ptr<rocksdb::FSWritableFile> log;
    const rocksdb::IOStatus opened =
        target()->ReopenWritableFile(last_log_, options, &log, nullptr);
    return opened.ok() ? log->Sync({}, nullptr) : opened;
  }

  std::string last_log_;  // RocksDB creates one at a time, and holds back all writes meanwhile.
};

using TableSink = std::function<Status(std::string_view)>;

// Every file that it creates goes to a sink. RocksDB never hears of a failure, since it asserts
// when a file that has had one is closed.
class SinkFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit SinkFileSystem(TableSink sink)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), sink_(std::move(sink)) {}

  const char* Name() const override { return "hopgraph.SinkFileSystem"; }
  const Status& status() const { return status_; }

  rocksdb::IOStatus NewWritableFile(const std::string& /*name*/, const rocksdb::FileOptions&,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext*) override {
    *file = std::make_unique<File>(*this);
    return {};
  }
  rocksdb::IOStatus DeleteFile(const std::string& /*name*/, const rocksdb::IOOptions&,
                               rocksdb::IODebugContext*) override {
    return {};
  }

 private:
  class File final : public rocksdb::FSWritableFile {
   public:
    explicit File(SinkFileSystem& owner) : owner_(owner) {}

    using FSWritableFile::Append;
    rocksdb::IOStatus Append(const rocksdb::Slice& bytes, const rocksdb::IOOptions&,
                             rocksdb::IODebugContext*) override {
      if (owner_.status_.ok()) owner_.status_ = owner_.sink_(bytes.ToStringView());
      return {};
    }
    rocksdb::IOStatus Close(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }
    rocksdb::IOStatus Flush(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }
    rocksdb::IOStatus Sync(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }

   private:
    SinkFileSystem& owner_;
  };

  const TableSink sink_;
  Status status_;
};

class StreamedTable final : public TableWriter {
 public:
  explicit StreamedTable(TableSink sink)
      : files_(std::make_shared<SinkFileSystem>(std::move(sink))),
        env_(rocksdb::NewCompositeEnv(files_)),
        writer_(OptionsIn(*env_)) {}

  Status Open() { return writer_.Open("stream"); }
  Status Put(std::string_view key, std::string_view value) override {
    HG_RETURN_IF_ERROR(writer_.Put(key, value));
    return files_->status();
  }
  Status Finish() override {
    HG_RETURN_IF_ERROR(writer_.Finish());
    return files_->status();
  }

 private:
  static rocksdb::Options OptionsIn(rocksdb::Env& env) {
    rocksdb::Options options = DatabaseOptions(MemoryShares(0));
    options.env = &env;
    return options;
  }

  const std::shared_ptr<SinkFileSystem> files_;
  const std::unique_ptr<rocksdb::Env> env_;
  SstWriter writer_;
};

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

StatusOr<std::unique_ptr<TableWriter>> StreamTable(TableSink sink) {
  auto table = std::make_unique<StreamedTable>(std::move(sink));
  HG_RETURN_IF_ERROR(table->Open());
  return table;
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
  std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(std::make_shared<LogsInOrder>());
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
  auto writer = std::make_unique<SstWriter>(impl_->options);
  HG_RETURN_IF_ERROR(writer->Open(file));
  return writer;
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
