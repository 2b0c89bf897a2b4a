#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <mutex>
#include <string_view>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "base/status.h"
#include "kv/database.h"
#include "loader/bulk_loader.h"
#include "loader/scratch.h"

namespace hopgraph::loader {

// What every phase of a load works with.
struct Workspace {
  // Calls body(0) to body(count - 1), started in that order, on at most `workers` threads.
  Status ForEach(size_t count, absl::FunctionRef<Status(size_t)> body) const;
  StatusOr<std::shared_ptr<ScratchFile>> NewScratchFile() const;
  StatusOr<SpillWriter> NewSpillFile() const;
  size_t total_bytes() const { return workers * worker_bytes; }

  MemoryBudget& budget;
  std::filesystem::path folder;  // For scratch files and tables. Empty for the process's.
  size_t workers;
  size_t worker_bytes;  // Already reserved, for each worker.
  size_t piece_bytes;   // Of spills; a merge holds one piece of each of its inputs.
  const RequestContext* request = nullptr;  // If it fails, so does ForEach.
};

// Divides `bytes`, which the caller reserves, among workers.
Workspace PlanWorkspace(MemoryBudget& budget, size_t bytes, std::filesystem::path folder);

// Reports how much of one phase is done. Thread-safe.
class PhaseProgress {
 public:
  PhaseProgress(const BulkLoader::Progress& report, std::string_view phase, uint64_t total);

  void Advance(uint64_t steps);

 private:
  const BulkLoader::Progress& report_;
  const std::string_view phase_;
  const uint64_t total_;
  std::atomic<uint64_t> done_ = 0;
  std::mutex mutex_;  // Held to report.
};

}  // namespace hopgraph::loader
