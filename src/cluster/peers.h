// The calling side of proto/internode.proto, behind a header that does not need gRPC.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "catalog/catalog.h"
#include "cluster/administration.h"
#include "cluster/cluster.h"
#include "cluster/placed_snapshot.h"
#include "cluster/usage.h"
#include "log/etcd.h"
#include "txn/committer.h"

namespace hopgraph {

struct HashedPiece {
  NodeId predicate = 0;
  NodeId first = 0;
  PieceHash hash;
};

// What a node says of itself. Its status lists no tablets.
struct NodeReport {
  struct Copy {
    TabletId tablet;
    NodeId first;
    Timestamp began;
  };
  struct Size {
    TabletId tablet;
    SubjectRange subjects;
    PieceSize measured;
  };

  ServerStatus status;
  std::vector<Copy> finished_copies;  // And durable.
  std::vector<Size> sizes;
  bool wants_tick = false;  // It is running out of transaction ids.
};

enum class Detail : uint8_t {
  kLiveness,  // Soon gives up on a node.
  kStatus,
  kSizes,
};

// Calls the storage nodes of a catalog. A call to a replica set goes to any member, and is hedged.
// If none can be reached it gives Unavailable, with an address. Every call but a hop's first is
// counted in its context. Thread-safe.
class Peers {
 public:
  // `catalog` must outlive the result.
  static std::unique_ptr<Peers> Make(const Catalog& catalog);
  virtual ~Peers() = default;

  virtual StatusOr<std::unique_ptr<HopCall>> StartHop(RequestContext& context, ReplicaSet set,
                                                      const SnapshotPoint& at,
                                                      PendingWrites pending) = 0;
  virtual StatusOr<std::vector<std::shared_ptr<const TabletStatistics>>> Statistics(
      RequestContext& context, ReplicaSet set, Timestamp at,
      std::span<const NodeId> predicates) = 0;

  // As in Names, with the pieces of the dictionary that `set` holds at `at`, whose timestamp is
  // ignored. Both fail with Aborted if one of those has moved since.
  virtual StatusOr<Column> ToIds(RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                                 const Column& names) = 0;
  virtual StatusOr<Column> ToNames(RequestContext& context, ReplicaSet set, const SnapshotPoint& at,
                                   const Column& nodes) = 0;

  virtual StatusOr<PieceChunk> ReadChunk(RequestContext& context, const TabletPiece& piece,
                                         SubjectRange subjects, const SnapshotPoint& at) = 0;
  virtual StatusOr<std::vector<HashedPiece>> HashPieces(RequestContext& context, ServerId server,
                                                        const SnapshotPoint& at) = 0;
  // As StorageCalls::ask_about_tables.
  virtual StatusOr<std::string> AskAboutTables(RequestContext& context, ServerId server,
                                               const SnapshotPoint& at, std::string call) = 0;
  // As StorageCalls::ask_archive. It soon gives up, since any other server will do.
  virtual StatusOr<std::string> AskArchive(RequestContext& context, ServerId server,
                                           const SnapshotPoint& at, std::string call) = 0;
  virtual NodeReport Report(RequestContext& context, ServerId server, Detail detail) = 0;
  // Asks all that are not dropped, side by side. Ascending by id.
  virtual std::vector<NodeReport> ReportAll(RequestContext& context, Detail detail) = 0;
};

// Calls whichever node is the sequencer, and waits a while if there is none. Thread-safe.
class SequencerClient : public Committer {
 public:
  // Keeps `catalog` up to date. All three must outlive the result.
  static std::unique_ptr<SequencerClient> Make(Etcd& etcd, Catalog& catalog, MemoryBudget& budget);

  // Like TakeSnapshot, but asks only the sequencer, and does not wait for one.
  virtual Status Ping() = 0;
  virtual StatusOr<SnapshotPoint> TakeSnapshot(RequestContext& context) = 0;
  virtual StatusOr<SnapshotPoint> Begin(RequestContext& context) = 0;
  virtual StatusOr<SnapshotPoint> Resume(RequestContext& context, TransactionId id) = 0;
  // `names` holds only kName terms.
  virtual StatusOr<Column> Bind(RequestContext& context, const Column& names) = 0;

  // As in Steward.
  virtual StatusOr<bool> Advance(RequestContext& context, const Order& order) = 0;
  // What is counted here reaches the sequencer within seconds.
  virtual UsageCounter& usage() = 0;
};

}  // namespace hopgraph
