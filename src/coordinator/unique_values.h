#pragma once

#include <mutex>
#include <vector>

#include "cluster/cluster.h"

namespace hopgraph {

// Fails with InvalidArgument if, after `writes`, two subjects would share a value that they insert
// into a @unique predicate. Adds what it reads to `reads`, and lays some of `writes` over
// `snapshot`, which does no harm if it shows them already. `schema` is that of the snapshot, unless
// the writes bring another.
Status CheckUniqueValues(RequestContext& context, Snapshot& snapshot, const WriteSet& writes,
                         ReadSet& reads, const SchemaView* schema = nullptr);

// A load's writes to @unique predicates. They can be checked only all together, so they wait in
// memory. Thread-safe.
class HeldUniqueValues {
 public:
  explicit HeldUniqueValues(MemoryBudget& budget) : memory_(budget) {}

  // Moves them out of `writes`.
  Status Hold(const SchemaView& schema, WriteSet& writes);
  // All that were held, in order.
  WriteSet Release();

 private:
  std::mutex mutex_;
  std::vector<WriteSet> parts_;
  Reservation memory_;
};

}  // namespace hopgraph
