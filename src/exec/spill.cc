#include "exec/spill.h"

#include <algorithm>
#include <atomic>

#include "exec/batch_ops.h"
#include "exec/buckets.h"
#include "exec/hop_frames.h"
#include "exec/key_table.h"

namespace hopgraph {
namespace {

// The memory of a copy that owns its text.
size_t CopiedBytes(const Batch& batch) {
  size_t bytes = batch.weights ? batch.rows * sizeof(uint64_t) : 0;
  for (const ColumnPtr& column : batch.columns) {
    if (!column) continue;
    bytes += batch.rows * sizeof(uint64_t);
    if (column->kinds() < KindBit(Kind::kString)) continue;
    for (size_t row = 0; row < batch.rows; ++row) bytes += TextBytes((*column)[row]);
  }
  return bytes;
}

}  // namespace

bool Crowded(const MemoryBudget& budget, size_t bytes) {
  return bytes > budget.limit() / 64 && budget.reserved() + 2 * bytes > budget.limit() / 4 * 3;
}

Status ForEachCopyableSlice(const Batch& batch, const MemoryBudget& budget,
                            absl::FunctionRef<Status(const Batch&)> consume) {
  const size_t slices = CopiedBytes(batch) / (budget.limit() / 32 + 1) + 1;
  return ForEachSlice(batch, (batch.rows + slices - 1) / slices, consume);
}

SpillContext::SpillContext(const StageSetup& setup) : request(setup.site.runtime.request()) {
  if (Profile* profile = setup.site.runtime.profile) metrics = &(*profile)[setup.step.id];
}

size_t SpillContext::piece_bytes() const {
  return std::clamp<size_t>(budget().limit() / 2048, 2 << 10, 256 << 10);
}

StatusOr<Extent> SpillFile::Write(const Batch& batch) {
  HG_RETURN_IF_ERROR(context_.request.Check());
  std::call_once(created_, [this] { file_ = ScratchFile::Create(); });
  std::string bytes;
  PutBatchFrame(batch, bytes);
  if (context_.metrics != nullptr) context_.metrics->bytes_spilled += bytes.size();
  // The store may share the disk, and no query may fill that.
  const Status spare = file_.ok() ? (*file_)->CheckSpareSpace() : file_.status();
  StatusOr<Extent> extent = spare.ok() ? (*file_)->Append(bytes) : spare;
  if (extent.ok()) return extent;
  return WithContext(extent.status(), "the query does not fit in memory (--memory)");
}

StatusOr<Batch> SpillFile::Read(Extent extent) const {
  HG_RETURN_IF_ERROR(context_.request.Check());
  std::string bytes;
  HG_RETURN_IF_ERROR((*file_)->Read(extent, bytes));
  ByteReader in(bytes);
  StatusOr<Batch> piece = ReadBatchFrame(in);
  if (!piece.ok()) return DataLoss("a temporary file of the query is damaged");
  return piece;
}

Status SpilledRows::Append(const Batch& batch) {
  if (batch.rows == 0) return OkStatus();
  const Batch kept = Keep(batch, variables_);
  const size_t bytes = CopiedBytes(kept);
  const size_t piece_bytes = file_->context().piece_bytes();
  const std::lock_guard lock(mutex_);
  size_ += kept.rows;
  bytes_ += bytes;
  if (2 * bytes >= piece_bytes || 2 * kept.rows >= kBatchRows) {
    HG_RETURN_IF_ERROR(WritePending());
    const size_t pieces =
        std::max({size_t{1}, bytes / piece_bytes, (kept.rows + kBatchRows - 1) / kBatchRows});
    return ForEachSlice(kept, (kept.rows + pieces - 1) / pieces,
                        [this](const Batch& piece) { return Write(piece); });
  }
  if (!pending_)
    pending_.emplace(variables_, file_->context().budget(), RowStore::Columns::kAsSeen);
  HG_RETURN_IF_ERROR(pending_->Append(kept));
  const bool full = pending_->bytes() >= piece_bytes || pending_->size() >= kBatchRows;
  return full ? WritePending() : OkStatus();
}

Status SpilledRows::Flush() {
  const std::lock_guard lock(mutex_);
  return WritePending();
}

Status SpilledRows::ForEach(absl::FunctionRef<Status(const Batch&)> consume) {
  HG_RETURN_IF_ERROR(Flush());
  for (size_t piece = 0; piece < pieces(); ++piece) {
    HG_ASSIGN_OR_RETURN(const Batch batch, Read(piece));
    HG_RETURN_IF_ERROR(consume(batch));
  }
  return OkStatus();
}

Status SpilledRows::Write(const Batch& batch) {
  HG_ASSIGN_OR_RETURN(const Extent extent, file_->Write(batch));
  pieces_.push_back(extent);
  return OkStatus();
}

Status SpilledRows::WritePending() {
  if (!pending_) return OkStatus();
  Status status = Write(pending_->rows());
  pending_.reset();
  return status;
}

SpillPartitions::SpillPartitions(const SpillContext& context, const std::vector<Var>& variables,
                                 std::vector<Var> keys, int level)
    : variables_(variables), keys_(std::move(keys)), level_(level) {
  const auto file = std::make_shared<SpillFile>(context);
  for (size_t i = 0; i < kCount; ++i) partitions_.emplace_back(file, variables);
}

Status SpillPartitions::Add(const Batch& batch) {
  const Buffer<uint64_t> hashes = HashRows(ColumnsOf(batch, keys_), batch.rows);
  const uint64_t salt = MixBits(level_ + 1);
  Buffer<uint32_t> indexes(batch.rows);
  for (size_t row = 0; row < batch.rows; ++row) {
    indexes[row] = MixBits(MixBits(hashes[row] ^ salt)) % kCount;
  }
  const Buckets rows(indexes, kCount);
  for (size_t i = 0; i < kCount; ++i) {
    if (rows[i].empty()) continue;
    HG_RETURN_IF_ERROR(partitions_[i].Append(GatherRows(batch, rows[i], variables_)));
  }
  return OkStatus();
}

Status SpillPartitions::Flush() {
  for (SpilledRows& partition : partitions_) HG_RETURN_IF_ERROR(partition.Flush());
  return OkStatus();
}

Status SpillPartitions::ForEachIndex(bool parallel, absl::FunctionRef<Status(size_t)> visit) {
  // Each thread takes a share of memory, and smaller shares mean more splitting.
  constexpr size_t kThreads = 4;
  std::atomic<size_t> next = 0;
  return ParallelFor(parallel ? kThreads : 1, [&](size_t) {
    for (size_t index = next++; index < kCount; index = next++) {
      if (Status status = visit(index); !status.ok()) {
        next = kCount;
        return status;
      }
    }
    return OkStatus();
  });
}

}  // namespace hopgraph
