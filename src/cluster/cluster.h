// The storage side as a coordinator sees it, alike in one process and over gRPC.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/request_context.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "exec/environment.h"
#include "planner/tablet_map.h"
#include "storage/store.h"
#include "txn/read_set.h"
#include "txn/transaction_id.h"

namespace hopgraph {

class Administration;
namespace analytics {
class WorkerNodes;
}
class Archive;
class BulkTablets;
struct ChangeCursor;
struct LoggedCommit;

// One snapshot, for one request, which must outlive it.
class Snapshot : public DataSource, public TabletMap {
 public:
  virtual Timestamp timestamp() const = 0;
  // The schema at the snapshot. It lives as long as the cluster.
  virtual const SchemaView& schema() const = 0;
  // Of a snapshot from Begin or Resume, and otherwise 0.
  virtual TransactionId transaction() const = 0;
  // Whether TabletInfo::shares would list any, without a call.
  virtual bool IsDivided(NodeId predicate) const = 0;
  // Makes the password predicates read as empty in the default graph from now on, as SPARQL must
  // see them.
  virtual void HidePasswords() = 0;
  // Lays more of a transaction's own writes over the snapshot, for the queries that start from now
  // on. The id limit rises to cover every name that Cluster::Bind has returned in this process.
  virtual void AddPendingWrites(WriteSet writes) = 0;
};

// Writes too large for memory, which wait on the storage nodes' disks and then take effect in the
// order added, as one commit. Destroying it without a Commit discards them. Thread-safe.
class StagedWrites {
 public:
  virtual ~StagedWrites() = default;
  virtual Status Add(const WriteSet& writes) = 0;
  // Freezes those of `predicates` that are empty, to be filled with tables after all other writes.
  // At most once. The result lives as long as this does, and is null if there are none.
  virtual StatusOr<BulkTablets*> FreezeEmpty(std::span<const NodeId> predicates) = 0;
  // Is aborted as Cluster::Commit is.
  virtual StatusOr<Timestamp> Commit(const ReadSet& reads, Timestamp read_at) = 0;
};

// One storage process, as an operator sees it.
struct ServerStatus {
  ServerId id = 0;
  std::string address;  // "local" in one process.
  std::string zone;
  bool draining = false;
  bool sequencer = false;
  std::vector<NodeId> tablets;  // Its predicates in the request's namespace, ascending.
  // Why it did not answer or has stopped. The fields below count only if this is OK.
  Status health;
  bool damaged = false;  // It has met a corrupt block, and gives up what others also hold.
  Timestamp applied = 0;
  // The hop calls that it has served since it started, and the bytes of their messages.
  uint64_t hop_calls = 0;
  uint64_t hop_bytes_in = 0;
  uint64_t hop_bytes_out = 0;
  std::vector<IndexBuild> index_builds;  // Its token indexes in the request's namespace.
};

// Thread-safe. A commit that fails with UnknownOutcome may have taken effect; after any other
// error it has not, and never will.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // OK once requests can be served; otherwise says what is awaited.
  virtual Status Ready() = 0;
  // Sees every commit that was acknowledged before the call.
  virtual StatusOr<std::unique_ptr<Snapshot>> TakeSnapshot(RequestContext& context) = 0;
  // Replaces each kName with its kNode, binding those that have no id yet, for good. The
  // reserved IRI of a uid node reserves that uid.
  virtual StatusOr<Column> Bind(RequestContext& context, const Column& terms) = 0;
  // Refuses a predicate that a commit would refuse for the caller's rights. It is for a write that
  // would otherwise be dropped, because a predicate that the caller cannot read looks empty.
  virtual Status CheckWritable(RequestContext& /*context*/, NodeId /*predicate*/) {
    return OkStatus();
  }
  // Returns once the writes are durable. Fails with Aborted if a commit after `read_at` wrote to
  // `reads`, or if the schema of a written predicate changed after reads.schema_epoch.
  virtual StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes,
                                     const ReadSet& reads, Timestamp read_at) = 0;
  // `context` must outlive the result.
  virtual StatusOr<std::unique_ptr<StagedWrites>> Stage(RequestContext& context) = 0;

  // A new snapshot that Resume can come back to, through any coordinator. Costs the sequencer no
  // memory until the transaction writes, and the log one small record in 4,095 calls at most.
  virtual StatusOr<std::unique_ptr<Snapshot>> Begin(RequestContext& context) = 0;
  // The snapshot of Begin, with the writes added so far laid over it (AddPendingWrites lays more on
  // top of those), and the newest schema, since the transaction's own mutations may infer some.
  // This and the next are Aborted for a transaction that has ended, has expired or began under
  // another sequencer.
  virtual StatusOr<std::unique_ptr<Snapshot>> Resume(RequestContext& context, TransactionId id) = 0;
  // Adds writes, which wait at the sequencer. If it refuses them, the transaction is aborted.
  virtual Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                           uint64_t schema_epoch) = 0;
  // Adds `last` and commits, under snapshot isolation: Aborted if a commit since Begin wrote the
  // same edge, the same single value, or the same token of an @upsert or @unique predicate. A
  // repeat returns the first outcome. The result is Dgraph's commit_ts, on the scale of the ids; it
  // is `id` itself if nothing was written.
  virtual StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                               const WriteSet& last, uint64_t schema_epoch) = 0;
  // Harmless to repeat. Fails with FailedPrecondition if the transaction has committed.
  virtual Status AbortTransaction(RequestContext& context, TransactionId id) = 0;

  // Reserves the uid nodes `chosen`, then returns the first of `count` consecutive uid nodes that
  // nobody has been given or has chosen. Dense from uid 1 in a new store. A write passes every node
  // that its user gave by uid: one in the named range that has no name is InvalidArgument.
  virtual StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                         std::span<const NodeId> chosen) = 0;

  // The newest schema that this process knows, without a call. It may be stale; commits check.
  virtual std::shared_ptr<const SchemaView> KnownSchema(Namespace space) = 0;
  // Applies `change` and `writes` as one commit and returns the schema that results. Predicates
  // carry their ids. Dropping an entry, or all, also clears its default graph. Aborted if the
  // schema of a predicate in `change` changed after reads.schema_epoch, or as Commit is. An Aborted
  // commit of any kind refreshes KnownSchema. A predicate that holds passwords cannot change its
  // type.
  virtual StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                            const SchemaChange& change,
                                                            const WriteSet& writes,
                                                            const ReadSet& reads,
                                                            Timestamp read_at) = 0;

  // The next commits in the request's namespace, in order and without passwords, and moves `cursor`
  // past them. It waits a second for any. Fails with OutOfRange if they are no longer kept.
  virtual StatusOr<std::vector<LoggedCommit>> ReadCommits(RequestContext& context,
                                                          ChangeCursor& cursor) = 0;
  // Null unless the caller may read and replace everything.
  virtual const Archive* archive() = 0;

  // Every server that has joined and has not been dropped, ascending by id.
  virtual StatusOr<std::vector<ServerStatus>> ListServers(RequestContext& context) = 0;
  // Null in one process.
  virtual Administration* administration() { return nullptr; }
  // Where graph algorithms run. Null in one process.
  virtual analytics::WorkerNodes* worker_nodes() { return nullptr; }
};

}  // namespace hopgraph
