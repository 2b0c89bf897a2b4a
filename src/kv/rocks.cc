#include "kv/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/file_system.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/flush_block_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <string>
#include <utility>

namespace hopgraph::kv {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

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

}  // namespace

Status ToStatus(const rocksdb::Status& status) {
  if (status.ok()) return OkStatus();
  if (status.IsCorruption()) return DataLoss("the store is damaged: {}", status.ToString());
  if (status.IsNoSpace()) return ResourceExhausted("the disk is full: {}", status.ToString());
  return Internal("the store failed: {}", status.ToString());
}

MemoryShares::MemoryShares(size_t limit)
    : memtable(std::clamp(limit / 64, kMiB, 64 * kMiB)),
      block_cache(std::clamp(limit / 64, kMiB, 1024 * kMiB)) {}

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

std::unique_ptr<rocksdb::Env> NewDatabaseEnv() {
  return rocksdb::NewCompositeEnv(std::make_shared<LogsInOrder>());
}

}  // namespace hopgraph::kv
