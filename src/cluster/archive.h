// The whole store as it is kept, in every namespace and without regard to rights: what backups and
// change streams are made from.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "cluster/storage_calls.h"
#include "txn/change_history.h"

namespace hopgraph {

class Replica;

struct LoggedCommit {
  Timestamp timestamp = 0;
  WriteSet writes;
  bool alters_schema = false;
  bool is_load = false;  // Then `writes` has only what it cleared first.
  Namespace space = kDefaultNamespace;
};

// Appends the commits of `space`, or else of all, passwords included.
Status DecodeCommits(const HistoryGroup& group, std::optional<Namespace> space,
                     std::vector<LoggedCommit>& commits);
// Whether an error says that the history is not kept, while a node that might keep it is away.
bool MayBeKeptElsewhere(const Status& error);

// Where a change stream is.
struct ChangeCursor {
  HistoryPlace place;
  Timestamp after = 0;  // Every commit through this one has been read.
};

// Thread-safe.
class Archive {
 public:
  Archive(Cluster& cluster, StorageCalls calls) : cluster_(cluster), calls_(std::move(calls)) {}

  const StorageCalls& calls() const { return calls_; }
  // Without any user's limits.
  Cluster& cluster() const { return cluster_; }
  // It has every change that a result of this object has needed.
  const Catalog& catalog() const { return calls_.catalog; }

  // A state that has every commit acknowledged so far.
  StatusOr<Progress> Now(RequestContext& context) const;
  // The chunk of the tablet that starts at the subject `first`. `context` is of the tablet's
  // namespace.
  StatusOr<PieceChunk> ReadChunk(RequestContext& context, TabletId tablet, NodeId first,
                                 const Progress& at) const;
  // As ChangeHistory::Read, from any node that keeps them. If there are none, it waits for a
  // commit.
  StatusOr<std::vector<HistoryGroup>> ReadHistory(RequestContext& context,
                                                  const HistoryPlace& after,
                                                  std::chrono::milliseconds patience) const;
  // As Cluster::ReadCommits.
  StatusOr<std::vector<LoggedCommit>> ReadCommits(RequestContext& context,
                                                  ChangeCursor& cursor) const;

 private:
  StatusOr<std::string> AskAnyServer(RequestContext& context, const std::string& call) const;
  Status AwaitCatalog(RequestContext& context, Catalog::Version version) const;

  Cluster& cluster_;
  const StorageCalls calls_;
  mutable std::atomic<size_t> preferred_ = 0;  // Among the servers: the one that last answered.
};

StatusOr<std::string> AnswerArchiveCall(RequestContext& context, const Replica& replica,
                                        std::string_view call);

}  // namespace hopgraph
