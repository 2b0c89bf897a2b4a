#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "base/memory_budget.h"
#include "base/status.h"
#include "term/quads.h"

namespace hopgraph {

// Fills a data folder that has never held data, bypassing the log, in memory bounded by the budget.
// Nothing shows in the folder until Finish succeeds, whenever the process dies.
class BulkLoader {
 public:
  // Told, from one thread at a time, what Finish is doing and how far that is, from 0 to 1.
  using Progress = std::function<void(std::string_view phase, double fraction)>;

  // Returns null if the folder has held data; it then takes loads through its log.
  static StatusOr<std::unique_ptr<BulkLoader>> Open(const std::filesystem::path& data,
                                                    MemoryBudget& budget);
  virtual ~BulkLoader() = default;

  // Nodes are kName terms. Thread-safe.
  virtual Status Add(const Quads& quads) = 0;
  // Builds and publishes the store, durably, and returns the number of distinct statements.
  virtual StatusOr<uint64_t> Finish(const Progress& progress) = 0;
};

}  // namespace hopgraph
