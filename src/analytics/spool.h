#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/scratch_file.h"

namespace hopgraph::analytics {

// Records that are read back in order: the first few from memory, the rest from a scratch file.
class Spool {
 public:
  explicit Spool(MemoryBudget& budget) : most_in_memory_(budget.limit() / 256), memory_(budget) {}

  Status Append(std::string_view record);
  // A record is aligned for an Unpacker.
  Status ForEach(absl::FunctionRef<Status(std::string_view)> visit) const;

 private:
  size_t most_in_memory_;
  Reservation memory_;
  std::vector<std::string> in_memory_;
  std::shared_ptr<ScratchFile> file_;
  std::vector<Extent> on_disk_;
};

}  // namespace hopgraph::analytics
