#pragma once

#include <vector>

#include "exec/sorter.h"

namespace hopgraph {

// GROUP_CONCAT for a fixed set of groups whose texts together may not fit in memory. The values are
// sorted by group, and joined only when a group's result is wanted. Not thread-safe.
class SpilledConcat {
 public:
  SpilledConcat(const Aggregate& aggregate, const StageSetup& setup, size_t groups);

  // As Accumulator::Add.
  Status Add(std::span<const uint32_t> groups, const Column& values,
             std::span<const uint64_t> weights);
  // Called once, after the last Add.
  Status Seal() { return values_.Seal(); }
  // How far from `begin` towards `end` the results make a batch of reasonable size.
  size_t EndOfRun(size_t begin, size_t end) const;
  // The calls must cover the groups in order.
  StatusOr<Column> Results(size_t begin, size_t end);

 private:
  const Aggregate& aggregate_;
  const EvaluationContext& evaluation_;
  const size_t run_bytes_;
  Sorter values_;
  std::vector<float> sizes_;  // Of each result, roughly.
};

}  // namespace hopgraph
