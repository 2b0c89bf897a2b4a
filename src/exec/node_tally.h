#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <memory>
#include <vector>

#include "exec/id_array.h"
#include "exec/stage.h"

namespace hopgraph {

// The total weight of each node, in pages indexed by id. Rows wait until there are enough of them
// to pay for pages over their range. Not thread-safe.
class NodeTally {
 public:
  // Takes the rows that the tally cannot: those of a batch that has other terms than nodes, or a
  // range that the budget does not allow, and those that would take a total past 32 bits.
  using Decline = absl::FunctionRef<Status(const Batch&)>;

  NodeTally(Var variable, MemoryBudget& budget)
      : variable_(variable), budget_(budget), memory_(budget) {}

  Status Add(const Batch& batch, Decline decline);
  // The rows that never made it into a page.
  std::vector<Batch> TakeWaiting() { return std::exchange(waiting_, {}); }

  // Pushes one weighted row for each node in the pages, on all cores if the site allows.
  static Status Emit(std::span<const std::unique_ptr<NodeTally>> tallies, const StageSetup& setup);

 private:
  // Small enough for the allocator to use again, where one large array would fault in every time.
  static constexpr uint64_t kPageIds = 4 * kBatchRows;
  using Page = std::array<uint32_t, kPageIds>;

  Status Count(const Batch& batch, Decline decline);
  // Null if no row fell in it.
  const Page* FindPage(uint64_t number) const;

  const Var variable_;
  MemoryBudget& budget_;
  Reservation memory_;
  IdRange ids_;
  size_t rows_ = 0;
  std::vector<Batch> waiting_;
  std::vector<std::unique_ptr<Page>> pages_;
  IdArray<Page*> pages_by_number_;
};

}  // namespace hopgraph
