// How stages keep on disk what does not fit in memory: as packed batches in scratch files.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/scratch_file.h"
#include "exec/row_store.h"
#include "exec/stage.h"

namespace hopgraph {

// Whether a stage that holds `bytes` should stop growing. It must have room to treble, as a table
// does while it doubles, within three quarters of the budget. So the caches keep a part, and the
// more stages and queries hold memory, the less each takes. A small share is always granted.
bool Crowded(const MemoryBudget& budget, size_t bytes);

// Hands over the rows in slices so small that copying one, with its text, takes little of the
// budget.
Status ForEachCopyableSlice(const Batch& batch, const MemoryBudget& budget,
                            absl::FunctionRef<Status(const Batch&)> consume);

// On whose behalf rows are spilled.
struct SpillContext {
  explicit SpillContext(RequestContext& request_context) : request(request_context) {}
  explicit SpillContext(const StageSetup& setup);

  MemoryBudget& budget() const { return request.budget(); }
  // The memory that the rows of one read or write should take.
  size_t piece_bytes() const;

  RequestContext& request;
  StepMetrics* metrics = nullptr;
};

// Batches in a scratch file, which is created by the first Write. Thread-safe.
class SpillFile {
 public:
  explicit SpillFile(const SpillContext& context) : context_(context) {}

  const SpillContext& context() const { return context_; }
  // Both also check the request's deadline.
  StatusOr<Extent> Write(const Batch& batch);
  StatusOr<Batch> Read(Extent extent) const;

 private:
  const SpillContext context_;
  std::once_flag created_;
  StatusOr<std::shared_ptr<ScratchFile>> file_;
};

// A sequence of rows on disk, with their weights. Append is thread-safe; reading follows it.
class SpilledRows {
 public:
  SpilledRows(std::shared_ptr<SpillFile> file, std::vector<Var> variables)
      : file_(std::move(file)), variables_(std::move(variables)) {}
  SpilledRows(const SpillContext& context, std::vector<Var> variables)
      : SpilledRows(std::make_shared<SpillFile>(context), std::move(variables)) {}

  // Keeps the columns of the variables, and none of the batch's text.
  Status Append(const Batch& batch);
  // Writes the rows that are still in memory.
  Status Flush();

  size_t size() const { return size_; }
  // The memory that all the rows would take.
  size_t bytes() const { return bytes_; }
  // The pieces that have been written. A variable that none of its rows binds may have no column.
  size_t pieces() const { return pieces_.size(); }
  StatusOr<Batch> Read(size_t piece) const { return file_->Read(pieces_[piece]); }
  // Flushes, and reads every piece in order.
  Status ForEach(absl::FunctionRef<Status(const Batch&)> consume);

 private:
  Status Write(const Batch& batch);
  Status WritePending();

  const std::shared_ptr<SpillFile> file_;
  const std::vector<Var> variables_;
  std::mutex mutex_;
  std::optional<RowStore> pending_;
  std::vector<Extent> pieces_;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

// Rows on disk, split by a hash of their keys. Each partition keeps the order of its rows.
class SpillPartitions {
 public:
  static constexpr size_t kCount = 32;
  // Keys that this many splits have left together have equal hashes.
  static constexpr int kMaxLevel = 8;

  // Each `level` has a hash of its own, so that a partition can be split again.
  SpillPartitions(const SpillContext& context, const std::vector<Var>& variables,
                  std::vector<Var> keys, int level);

  // Thread-safe.
  Status Add(const Batch& batch);
  // Follows the last Add.
  Status Flush();
  SpilledRows& operator[](size_t index) { return partitions_[index]; }
  // Calls `visit` with each index; on a few threads at once if `parallel`.
  static Status ForEachIndex(bool parallel, absl::FunctionRef<Status(size_t)> visit);

 private:
  const std::vector<Var> variables_;
  const std::vector<Var> keys_;
  const int level_;
  std::deque<SpilledRows> partitions_;
};

}  // namespace hopgraph
