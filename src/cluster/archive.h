// The whole store as it is kept, in every namespace and without regard to rights: what backups and
// change streams are made from.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "txn/change_history.h"
#include "txn/piece_contents.h"
#include "txn/snapshot_point.h"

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
  // How to reach the storage, in this process or in others.
  struct Access {
    Cluster& cluster;
    const Catalog& catalog;
    std::function<StatusOr<SnapshotPoint>(RequestContext&)> now;
    // Gives AnswerArchiveCall of a server that has applied the point.
    std::function<StatusOr<std::string>(RequestContext&, ServerId, const SnapshotPoint&,
                                        std::string)>
        call;
    // As Peers::ReadChunk.
    std::function<StatusOr<PieceChunk>(RequestContext&, const TabletPiece&, SubjectRange,
                                       const SnapshotPoint&)>
        read_chunk;
  };

  explicit Archive(Access access) : access_(std::move(access)) {}

  const Access& access() const { return access_; }
  // Without any user's limits.
  Cluster& cluster() const { return access_.cluster; }
  // It has every change that a result of this object has needed.
  const Catalog& catalog() const { return access_.catalog; }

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

  const Access access_;
  mutable std::atomic<size_t> preferred_ = 0;  // Among the servers: the one that last answered.
};

StatusOr<std::string> AnswerArchiveCall(RequestContext& context, const Replica& replica,
                                        std::string_view call);

}  // namespace hopgraph
