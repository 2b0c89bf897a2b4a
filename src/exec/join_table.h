#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "exec/batch_ops.h"
#include "exec/buckets.h"
#include "exec/key_table.h"
#include "exec/row_store.h"

namespace hopgraph {

// What a join needs of the rows of either side.
std::vector<Var> JoinedVariables(const HashJoin& join, const Step& step);

// The build side of a join, or a part of it, in memory. It is hashed on the shared variables that
// all its rows bind, and on a subset of those for probing rows that bind only that. The others are
// compared pair by pair.
class JoinTable {
 public:
  static constexpr size_t kIndexBytesPerRow = 32;  // Roughly.

  JoinTable(const HashJoin& join, const StageSetup& setup);

  Status Add(const Batch& batch) { return store_.Append(batch); }
  const Batch& rows() const { return store_.rows(); }
  // Whether it has, with its index to come, filled its share of memory.
  bool crowded() const;
  // Called once, after the last Add.
  Status Index();
  // Pushes the joined rows to the next stage. Thread-safe.
  Status Probe(const Batch& batch) const;

 private:
  struct Lookup {
    KeyTable keys;
    Buckets rows;
    Reservation memory;
  };

  // Builds it on first use.
  StatusOr<const Lookup*> LookupOn(const std::vector<Var>& keys) const;
  Status ProbeOn(const std::vector<Var>& keys, const Batch& batch) const;
  bool Joins(const Batch& batch, size_t row, size_t match) const;
  Status Flush(const Batch& batch, Selection& left, Selection& right, Fanout& output) const;

  const HashJoin& join_;
  const StageSetup& setup_;
  RowStore store_;
  std::vector<Var> keys_;
  std::vector<Var> loose_;
  std::vector<Var> added_;  // The outputs that some row of the table binds.
  mutable std::mutex mutex_;
  mutable std::map<std::vector<Var>, Lookup> lookups_;
};

}  // namespace hopgraph
