#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "exec/key_table.h"
#include "exec/spill.h"

namespace hopgraph {

// Picks the first of the rows that agree on `keys`, out of any number. Once the keys seen fill
// their share of memory, rows with other keys wait on disk until Finish.
class DistinctRows {
 public:
  // A row that waits keeps its keys and the `carried` variables.
  DistinctRows(const SpillContext& context, std::vector<Var> keys, std::span<const Var> carried,
               int level = 0);

  // The ascending rows of `batch` that are now known to be firsts. Thread-safe.
  StatusOr<Selection> Add(const Batch& batch);
  bool spilled() const { return spilled_; }
  // Hands over the firsts among the rows that waited, in order of arrival if asked. Called once.
  Status Finish(bool in_order, absl::FunctionRef<Status(const Batch&)> emit);

 private:
  // A large hash table is split by hash, so that several threads can add to it at once.
  struct Shard {
    Shard(size_t width, MemoryBudget& budget) : table(width, budget) {}

    std::mutex mutex;
    KeyTable table;
  };

  // Both mark with kAbsent the rows whose keys were not yet there.
  Status Insert(KeyTable::Keys keys, size_t rows, Buffer<uint32_t>& numbers);
  void Find(KeyTable::Keys keys, size_t rows, Buffer<uint32_t>& numbers) const;
  // Splits the table or stops its growth, if either is due.
  Status Reorganize();
  Status FinishPartition(size_t index, bool in_order, absl::FunctionRef<Status(const Batch&)> emit);

  const SpillContext context_;
  const std::vector<Var> keys_;
  std::vector<Var> variables_;  // Of a row that waits. The last numbers it in order of arrival.
  const int level_;
  std::shared_mutex mutex_;  // Exclusive to change shards_ or to make waiting_.
  std::deque<Shard> shards_;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<bool> split_due_ = false;
  std::optional<SpillPartitions> waiting_;
  std::atomic<uint64_t> waiting_rows_ = 0;
  std::atomic<bool> spilled_ = false;
};

}  // namespace hopgraph
