#pragma once

#include "cluster/archive.h"
#include "cluster/cluster.h"
#include "cluster/staged_writes.h"
#include "txn/committer.h"

namespace hopgraph {

// The writing side of a cluster, which only passes calls on to the sequencer, wherever that is.
class CommittingCluster : public Cluster {
 public:
  StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes, const ReadSet& reads,
                             Timestamp read_at) final {
    return committer().Commit(context, writes, reads, read_at);
  }
  StatusOr<std::unique_ptr<StagedWrites>> Stage(RequestContext& context) final {
    return MakeStagedWrites(committer(), archive()->calls(), context);
  }
  Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                   uint64_t schema_epoch) final {
    return committer().AddWrites(context, id, writes, schema_epoch);
  }
  StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                       const WriteSet& last, uint64_t schema_epoch) final {
    return committer().CommitTransaction(context, id, last, schema_epoch);
  }
  Status AbortTransaction(RequestContext& context, TransactionId id) final {
    return committer().AbortTransaction(context, id);
  }
  StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                 std::span<const NodeId> chosen) final {
    return committer().AllocateNodes(context, count, chosen);
  }
  StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                    const SchemaChange& change,
                                                    const WriteSet& writes, const ReadSet& reads,
                                                    Timestamp read_at) final {
    return committer().Alter(context, change, writes, reads, read_at);
  }
  StatusOr<std::vector<LoggedCommit>> ReadCommits(RequestContext& context,
                                                  ChangeCursor& cursor) final {
    return archive()->ReadCommits(context, cursor);
  }

 private:
  virtual Committer& committer() = 0;
};

}  // namespace hopgraph
