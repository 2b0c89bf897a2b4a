// The calling side of proto/internode.proto, behind a header that does not need gRPC.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "catalog/catalog.h"
#include "cluster/cluster.h"
#include "cluster/placed_snapshot.h"
#include "log/etcd.h"
#include "txn/committer.h"

namespace hopgraph {

// Calls the storage nodes of a catalog. One that cannot be reached gives Unavailable, with its
// address. Every call but a hop is counted in its context. Thread-safe.
class Peers {
 public:
  // `catalog` must outlive the result.
  static std::unique_ptr<Peers> Make(const Catalog& catalog);
  virtual ~Peers() = default;

  // The dictionary, on kFirstServer, without a cache.
  virtual Names& names() = 0;
  // `pending` may be null.
  virtual StatusOr<std::unique_ptr<HopCall>> StartHop(RequestContext& context, ServerId server,
                                                      const SnapshotPoint& at,
                                                      const WriteSet* pending) = 0;
  virtual StatusOr<std::vector<std::shared_ptr<const TabletStatistics>>> Statistics(
      RequestContext& context, ServerId server, Timestamp at,
      std::span<const NodeId> predicates) = 0;
  virtual ServerStatus Report(RequestContext& context, ServerId server) = 0;
};

// Calls whichever node is the sequencer, and waits a while if there is none. Thread-safe.
class SequencerClient : public Committer {
 public:
  // Keeps `catalog` up to date. All three must outlive the result.
  static std::unique_ptr<SequencerClient> Make(Etcd& etcd, Catalog& catalog, MemoryBudget& budget);

  // Like TakeSnapshot, but does not wait for a sequencer.
  virtual Status Ping() = 0;
  virtual StatusOr<SnapshotPoint> TakeSnapshot(RequestContext& context) = 0;
  virtual StatusOr<SnapshotPoint> Begin(RequestContext& context) = 0;
  virtual StatusOr<SnapshotPoint> Resume(RequestContext& context, TransactionId id) = 0;
  // `names` holds only kName terms.
  virtual StatusOr<Column> Bind(RequestContext& context, const Column& names) = 0;
};

}  // namespace hopgraph
