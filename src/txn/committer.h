#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/request_context.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "txn/entry.h"
#include "txn/read_set.h"
#include "txn/transaction_id.h"

namespace hopgraph {

// The sequencer's writing side, in this process or another. A commit that fails with UnknownOutcome
// may have taken effect; after any other error it has not, and never will. Thread-safe.
class Committer {
 public:
  virtual ~Committer() = default;

  // These are as in Cluster.
  virtual StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes,
                                     const ReadSet& reads, Timestamp read_at) = 0;
  virtual Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                           uint64_t schema_epoch) = 0;
  virtual StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                               const WriteSet& last, uint64_t schema_epoch) = 0;
  virtual Status AbortTransaction(RequestContext& context, TransactionId id) = 0;
  virtual StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                         std::span<const NodeId> chosen) = 0;
  virtual StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                            const SchemaChange& change,
                                                            const WriteSet& writes,
                                                            const ReadSet& reads,
                                                            Timestamp read_at) = 0;

  // A stage lasts as long as its sequencer, unless it expires. Using it after that is Aborted.
  virtual StatusOr<StageId> OpenStage(RequestContext& context) = 0;
  virtual Status AddPart(RequestContext& context, StageId stage, const WriteSet& writes) = 0;
  // Places the tablets, which were empty at `read_at`, and keeps them empty and in their places for
  // as long as the stage lasts. Its commit then ingests the tables that their holders have sealed.
  // Waits while another stage has frozen any. Fails with Aborted if one has been written since, or
  // is being copied or divided among nodes. Harmless to repeat.
  virtual Status Freeze(RequestContext& context, StageId stage, std::span<const NodeId> predicates,
                        Timestamp read_at) = 0;
  // Refuses unless the stage has exactly `parts` parts. Is aborted as Commit is.
  virtual StatusOr<Timestamp> CommitStage(RequestContext& context, StageId stage, uint64_t parts,
                                          const ReadSet& reads, Timestamp read_at) = 0;
  // Best effort: what it leaves behind goes with the stage's expiry or the next fence.
  virtual void DiscardStage(StageId stage) = 0;
};

}  // namespace hopgraph
