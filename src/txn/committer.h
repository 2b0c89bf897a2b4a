#pragma once

#include <cstdint>

#include "base/request_context.h"
#include "catalog/write_set.h"
#include "txn/entry.h"
#include "txn/read_set.h"

namespace hopgraph {

// Refuses a write set that is too large, once encoded, for one commit or one part.
inline Status CheckWriteSize(size_t bytes) {
  if (bytes <= size_t{1} << 30) return OkStatus();
  return ResourceExhausted("an update may write at most 1 GiB; use a load for more");
}

// The sequencer's writing side, in this process or another. A commit that fails with UnknownOutcome
// may have taken effect; after any other error it has not, and never will. Thread-safe.
class Committer {
 public:
  virtual ~Committer() = default;

  // Fails with Aborted if a commit after `read_at` wrote to `reads`.
  virtual StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes,
                                     const ReadSet& reads, Timestamp read_at) = 0;

  // A stage lasts as long as its sequencer, unless it expires. Using it after that is Aborted.
  virtual StatusOr<StageId> OpenStage(RequestContext& context) = 0;
  virtual Status AddPart(RequestContext& context, StageId stage, const WriteSet& writes) = 0;
  // Refuses unless the stage has exactly `parts` parts.
  virtual StatusOr<Timestamp> CommitStage(RequestContext& context, StageId stage,
                                          uint64_t parts) = 0;
  // Best effort: what it leaves behind goes with the stage's expiry or the next fence.
  virtual void DiscardStage(StageId stage) = 0;
};

}  // namespace hopgraph
