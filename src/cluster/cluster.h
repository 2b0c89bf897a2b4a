// The storage side as a coordinator sees it, alike in one process and over gRPC.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/request_context.h"
#include "base/status.h"
#include "catalog/write_set.h"
#include "exec/environment.h"
#include "planner/tablet_map.h"
#include "txn/read_set.h"

namespace hopgraph {

// One snapshot, for one request, which must outlive it.
class Snapshot : public DataSource, public TabletMap {
 public:
  virtual Timestamp timestamp() const = 0;
  // Lays a transaction's own writes over the snapshot for the queries that start from now on. The
  // id limit rises to cover every name that Cluster::Bind has returned in this process.
  virtual void SetPendingWrites(std::shared_ptr<const WriteSet> writes) = 0;
};

// Writes too large for memory, which wait on the storage nodes' disks and then take effect in the
// order added, as one commit. Destroying it without a Commit discards them. Thread-safe.
class StagedWrites {
 public:
  virtual ~StagedWrites() = default;
  virtual Status Add(const WriteSet& writes) = 0;
  virtual StatusOr<Timestamp> Commit() = 0;
};

// One storage process, as an operator sees it.
struct ServerStatus {
  ServerId id = 0;
  std::string address;  // "local" in one process.
  bool sequencer = false;
  std::vector<NodeId> tablets;  // Its predicates in the request's namespace, ascending.
  // Why it did not answer or has stopped. The fields below count only if this is OK.
  Status health;
  Timestamp applied = 0;
  // The hop calls that it has served since it started, and the bytes of their messages.
  uint64_t hop_calls = 0;
  uint64_t hop_bytes_in = 0;
  uint64_t hop_bytes_out = 0;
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
  // Replaces each kName with its kNode, binding those that have no id yet, for good.
  virtual StatusOr<Column> Bind(RequestContext& context, const Column& terms) = 0;
  // Returns once the writes are durable. Fails with Aborted if a commit after `read_at` wrote to
  // `reads`; with no reads it never does.
  virtual StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes,
                                     const ReadSet& reads, Timestamp read_at) = 0;
  // `context` must outlive the result.
  virtual StatusOr<std::unique_ptr<StagedWrites>> Stage(RequestContext& context) = 0;
  // Every server that has joined, ascending by id.
  virtual StatusOr<std::vector<ServerStatus>> ListServers(RequestContext& context) = 0;
};

}  // namespace hopgraph
