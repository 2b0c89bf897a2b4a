#pragma once

#include <memory>
#include <vector>

#include "exec/id_array.h"
#include "exec/stage.h"

namespace hopgraph {

// The total weight of each node, in an array indexed by id. Rows wait until there are enough of
// them to pay for an array over their range. Not thread-safe.
class NodeTally {
 public:
  NodeTally(Var variable, MemoryBudget& budget)
      : variable_(variable), budget_(budget), memory_(budget) {}

  // Returns false, and takes no row, unless all are nodes in a range that the budget allows.
  bool Add(const Batch& batch);
  // The rows that never made it into the array.
  std::vector<Batch> TakeWaiting() { return std::exchange(waiting_, {}); }

  // Pushes one weighted row for each node in the arrays, on all cores if the site allows.
  static Status Emit(std::span<const std::unique_ptr<NodeTally>> tallies, const StageSetup& setup);

 private:
  NodeId end() const { return weights_.base() + weights_.entries().size(); }
  void Count(const Batch& batch);

  const Var variable_;
  MemoryBudget& budget_;
  Reservation memory_;
  IdRange ids_;
  size_t rows_ = 0;
  uint64_t total_weight_ = 0;
  std::vector<Batch> waiting_;
  IdArray<uint64_t> weights_;
};

}  // namespace hopgraph
