#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "exec/spill.h"

namespace hopgraph {

// A join whose table does not fit in memory. Both sides wait on disk, and are then split by key
// until a part of the table fits. What no key can split, such as the rows of one frequent key, is
// joined a memory's worth at a time.
class SpilledJoin {
 public:
  SpilledJoin(const HashJoin& join, const StageSetup& setup);

  // Both are thread-safe.
  Status AddToTable(const Batch& batch);
  Status AddProbes(const Batch& batch);
  // Pushes all the joined rows to the next stage.
  Status Finish();

 private:
  void CountUnbound(const Batch& batch);
  void ChooseKeys();
  Status Join(SpilledRows& table, SpilledRows& probes, int level) const;
  Status JoinInChunks(SpilledRows& table, SpilledRows& probes) const;
  // Rows that leave a key unbound may join with any partition, so they go to `unkeyed`.
  Status Split(SpilledRows& rows, SpillPartitions& partitions, SpilledRows& unkeyed) const;

  const HashJoin& join_;
  const StageSetup& setup_;
  const SpillContext context_;
  const std::vector<Var> variables_;
  SpilledRows table_;
  SpilledRows probes_;
  std::vector<std::atomic<uint64_t>> unbound_;  // For each shared variable, on both sides.
  std::vector<Var> keys_;
};

}  // namespace hopgraph
