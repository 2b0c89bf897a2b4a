#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "loader/scratch.h"
#include "loader/workspace.h"
#include "postings/entries.h"

namespace hopgraph::loader {

// An external sort of the entries of one family, which also drops repeats.
class EntrySorter {
 public:
  using Sink = absl::FunctionRef<Status(const Entries& chunk)>;

  EntrySorter(const Workspace& workspace, size_t memory_bytes)
      : workspace_(workspace), memory_bytes_(memory_bytes) {}

  // Copies the entry's text.
  Status Add(const Entry& entry);
  // Passes on every distinct entry, ascending, in chunks that are not empty. To be called once.
  Status Drain(Sink sink);

 private:
  Status SortHeld(Sink sink);
  Status SpillHeld();
  // Stores what `produce` passes to its sink as one more run.
  Status WriteRun(absl::FunctionRef<Status(Sink)> produce);
  Status Merge(std::span<const Spill> runs, Sink sink) const;

  const Workspace& workspace_;
  const size_t memory_bytes_;
  Entries held_;
  size_t held_bytes_ = 0;
  size_t largest_entry_ = 0;           // In bytes, of all that were added.
  std::shared_ptr<ScratchFile> file_;  // Made when first needed.
  std::vector<Spill> runs_;
};

}  // namespace hopgraph::loader
