#include "exec/distinct_rows.h"

#include <algorithm>
#include <bit>

#include "exec/batch_ops.h"
#include "exec/buckets.h"
#include "exec/run_merger.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

constexpr size_t kKeysWorthSplitting = 16 * kBatchRows;

// `count` is a power of two.
Buckets RowsByShard(std::span<const uint64_t> hashes, size_t count) {
  Buffer<uint32_t> shards(hashes.size());
  for (size_t row = 0; row < hashes.size(); ++row) shards[row] = (hashes[row] >> 16) & (count - 1);
  return {shards, count};
}

// New keys are numbered in order from `next`.
void MarkIfNew(uint32_t& number, uint32_t& next) {
  const bool is_new = number == next;
  next += is_new ? 1 : 0;
  number = is_new ? KeyTable::kAbsent : number;
}

}  // namespace

DistinctRows::DistinctRows(const SpillContext& context, std::vector<Var> keys,
                           std::span<const Var> carried, int level)
    : context_(context),
      keys_(std::move(keys)),
      variables_((VarSet(keys_) | VarSet(carried)).List()),
      level_(level) {
  variables_.push_back(variables_.empty() ? 0 : variables_.back() + 1);
  shards_.emplace_back(keys_.size(), context_.budget());
}

StatusOr<Selection> DistinctRows::Add(const Batch& batch) {
  const std::vector<ColumnPtr> keys = ColumnsOf(batch, keys_);
  Selection rows;
  std::shared_lock lock(mutex_);
  const bool waits = spilled_;
  if (waits) {
    Find(keys, batch.rows, rows);
  } else {
    HG_RETURN_IF_ERROR(Insert(keys, batch.rows, rows));
  }
  lock.unlock();
  // The numbers are overwritten with the rows that have none.
  size_t count = 0;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const bool is_new = rows[row] == KeyTable::kAbsent;
    rows[count] = row;
    count += is_new ? 1 : 0;
  }
  rows.resize(count);
  if (!waits) {
    HG_RETURN_IF_ERROR(Reorganize());
    return rows;
  }
  Batch waiting = GatherRows(batch, rows, variables_);
  waiting.Set(variables_.back(), RowNumbers(waiting_rows_.fetch_add(count), count));
  HG_RETURN_IF_ERROR(waiting_->Add(waiting));
  return Selection();
}

Status DistinctRows::Insert(KeyTable::Keys keys, size_t rows, Buffer<uint32_t>& numbers) {
  if (shards_.size() == 1) {
    std::unique_lock lock(shards_[0].mutex);
    KeyTable& table = shards_[0].table;
    auto next = static_cast<uint32_t>(table.size());
    HG_RETURN_IF_ERROR(table.Insert(keys, rows, numbers));
    bytes_ = table.bytes();
    // Only the first level is fed by several threads.
    split_due_ = level_ == 0 && table.size() >= kKeysWorthSplitting && !table.may_be_array();
    lock.unlock();
    for (uint32_t& number : numbers) MarkIfNew(number, next);
    return OkStatus();
  }
  numbers.resize(rows);
  const Buffer<uint64_t> hashes = HashRows(keys, rows);
  const Buckets rows_by_shard = RowsByShard(hashes, shards_.size());
  std::vector<bool> done(shards_.size());
  for (const bool patient : {false, true}) {
    for (size_t i = 0; i < shards_.size(); ++i) {
      if (done[i]) continue;
      std::unique_lock lock(shards_[i].mutex, std::try_to_lock);
      if (!lock && !patient) continue;
      if (!lock) lock.lock();
      KeyTable& table = shards_[i].table;
      auto next = static_cast<uint32_t>(table.size());
      const size_t bytes = table.bytes();
      HG_RETURN_IF_ERROR(table.InsertSome(keys, rows_by_shard[i], hashes, numbers));
      bytes_ += table.bytes() - bytes;
      lock.unlock();
      for (const uint32_t row : rows_by_shard[i]) MarkIfNew(numbers[row], next);
      done[i] = true;
    }
  }
  return OkStatus();
}

void DistinctRows::Find(KeyTable::Keys keys, size_t rows, Buffer<uint32_t>& numbers) const {
  if (shards_.size() == 1) return shards_[0].table.Find(keys, rows, numbers);
  numbers.resize(rows);
  const Buffer<uint64_t> hashes = HashRows(keys, rows);
  const Buckets rows_by_shard = RowsByShard(hashes, shards_.size());
  for (size_t i = 0; i < shards_.size(); ++i) {
    shards_[i].table.FindSome(keys, rows_by_shard[i], hashes, numbers);
  }
}

Status DistinctRows::Reorganize() {
  const bool crowded = level_ < SpillPartitions::kMaxLevel && Crowded(context_.budget(), bytes_);
  if (!crowded && !split_due_) return OkStatus();
  const std::lock_guard lock(mutex_);
  if (spilled_) return OkStatus();
  if (crowded) {
    waiting_.emplace(context_, variables_, keys_, level_);
    spilled_ = true;
    return OkStatus();
  }
  if (!split_due_.exchange(false)) return OkStatus();
  const KeyTable whole = std::move(shards_[0].table);
  shards_.clear();
  bytes_ = 0;
  const size_t count = std::bit_ceil(std::min<size_t>(4 * CoreCount(), 32));
  for (size_t i = 0; i < count; ++i) shards_.emplace_back(keys_.size(), context_.budget());
  Buffer<uint32_t> numbers;
  return Insert(whole.KeysBetween(0, whole.size()), whole.size(), numbers);
}

Status DistinctRows::Finish(bool in_order, absl::FunctionRef<Status(const Batch&)> emit) {
  shards_.clear();
  if (!waiting_) return OkStatus();
  HG_RETURN_IF_ERROR(waiting_->Flush());
  if (!in_order) {
    std::mutex mutex;
    return SpillPartitions::ForEachIndex(level_ == 0, [&](size_t index) {
      return FinishPartition(index, false, [&](const Batch& batch) {
        const std::lock_guard lock(mutex);
        return emit(batch);
      });
    });
  }
  const auto file = std::make_shared<SpillFile>(context_);
  std::vector<std::unique_ptr<SpilledRows>> runs(SpillPartitions::kCount);
  HG_RETURN_IF_ERROR(SpillPartitions::ForEachIndex(level_ == 0, [&](size_t index) {
    SpilledRows& run = *(runs[index] = std::make_unique<SpilledRows>(file, variables_));
    HG_RETURN_IF_ERROR(
        FinishPartition(index, true, [&](const Batch& batch) { return run.Append(batch); }));
    return run.Flush();
  }));
  waiting_.reset();
  return RunMerger(context_, runs, {{variables_.back()}}, 0, variables_).Drain(emit);
}

Status DistinctRows::FinishPartition(size_t index, bool in_order,
                                     absl::FunctionRef<Status(const Batch&)> emit) {
  DistinctRows part(context_, keys_, variables_, level_ + 1);
  HG_RETURN_IF_ERROR((*waiting_)[index].ForEach([&](const Batch& batch) -> Status {
    HG_ASSIGN_OR_RETURN(const Selection rows, part.Add(batch));
    return rows.empty() ? OkStatus() : emit(GatherRows(batch, rows, variables_));
  }));
  return part.Finish(in_order, emit);
}

}  // namespace hopgraph
