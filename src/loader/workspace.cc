#include "loader/workspace.h"

#include <algorithm>

#include "base/parallel.h"

namespace hopgraph::loader {

Workspace PlanWorkspace(MemoryBudget& budget, size_t bytes, std::filesystem::path folder) {
  constexpr size_t kLeastWorkerBytes = 16 << 20;
  const size_t workers = std::clamp<size_t>(bytes / kLeastWorkerBytes, 1, CoreCount());
  return {.budget = budget,
          .folder = std::move(folder),
          .workers = workers,
          .worker_bytes = bytes / workers,
          .piece_bytes = std::clamp<size_t>(bytes / 8192, 4 << 10, 64 << 10)};
}

Status Workspace::ForEach(size_t count, absl::FunctionRef<Status(size_t)> body) const {
  const auto checked = [&](size_t i) {
    if (request != nullptr) HG_RETURN_IF_ERROR(request->Check());
    return body(i);
  };
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t /*worker*/) {
    for (size_t i = next++; i < count; i = next++) {
      if (Status status = checked(i); !status.ok()) {
        next = count;
        return status;
      }
    }
    return OkStatus();
  };
  // With a worker for each core, a helper that is busy now can still join later.
  return workers >= CoreCount() ? ParallelFor(count, checked) : ParallelFor(workers, work);
}

StatusOr<std::shared_ptr<ScratchFile>> Workspace::NewScratchFile() const {
  return folder.empty() ? ScratchFile::Create() : ScratchFile::Create(folder);
}

StatusOr<SpillWriter> Workspace::NewSpillFile() const {
  HG_ASSIGN_OR_RETURN(auto file, NewScratchFile());
  return SpillWriter(std::move(file), piece_bytes);
}

PhaseProgress::PhaseProgress(const BulkLoader::Progress& report, std::string_view phase,
                             uint64_t total)
    : report_(report), phase_(phase), total_(std::max<uint64_t>(total, 1)) {
  if (report_) report_(phase_, 0);
}

void PhaseProgress::Advance(uint64_t steps) {
  constexpr uint64_t kReports = 200;
  const uint64_t before = done_.fetch_add(steps);
  if (!report_ || before * kReports / total_ == (before + steps) * kReports / total_) return;
  const std::lock_guard lock(mutex_);
  report_(phase_, std::min(1.0, static_cast<double>(done_) / static_cast<double>(total_)));
}

}  // namespace hopgraph::loader
