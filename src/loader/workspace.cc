#include "loader/workspace.h"

#include <algorithm>

#include "base/parallel.h"

namespace hopgraph::loader {

Status Workspace::ForEach(size_t count, absl::FunctionRef<Status(size_t)> body) const {
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t /*worker*/) {
    for (size_t i = next++; i < count; i = next++) {
      if (Status status = body(i); !status.ok()) {
        next = count;
        return status;
      }
    }
    return OkStatus();
  };
  // With a worker for each core, a helper that is busy now can still join later.
  return workers >= CoreCount() ? ParallelFor(count, body) : ParallelFor(workers, work);
}

StatusOr<SpillWriter> Workspace::NewSpillFile() const {
  HG_ASSIGN_OR_RETURN(auto file, ScratchFile::Create(folder));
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
