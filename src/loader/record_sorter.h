#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/sort.h"
#include "base/status.h"
#include "loader/scratch.h"

namespace hopgraph::loader {

// A stable external sort of byte strings by a numeric key.
class RecordSorter {
 public:
  using Visit = absl::FunctionRef<Status(uint64_t key, std::string_view record)>;

  RecordSorter(SpillWriter writer, size_t memory_bytes);

  Status Add(uint64_t key, std::string_view record);
  // Visits every record, in order. To be called once.
  Status Drain(Visit visit);

 private:
  Status VisitHeld(Visit visit);
  Status SpillHeld();

  SpillWriter writer_;
  size_t memory_bytes_;
  Buffer<WideKey> keys_;  // Each key above the offset of its record.
  std::string records_;
  std::vector<Spill> runs_;
};

}  // namespace hopgraph::loader
