#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "catalog/write_set.h"
#include "cluster/cluster.h"
#include "coordinator/read_tracker.h"
#include "coordinator/reader.h"
#include "coordinator/write_turns.h"

namespace hopgraph {

// One attempt at a serializable change, or one step of the interactive transaction `within`. Its
// reads see its own earlier writes. It takes a snapshot only if it needs one. Not thread-safe.
class Transaction {
 public:
  Transaction(RequestContext& context, Cluster& cluster, const RunOptions& options,
              TransactionId within = 0)
      : context_(context),
        cluster_(cluster),
        options_(options),
        within_(within),
        memory_(context.budget()) {}

  RequestContext& context() const { return context_; }
  std::string plans() const { return reader_ ? reader_->plans() : ""; }
  StatusOr<Names*> names();

  Status Run(const Query& query, RowConsumer consume);
  StatusOr<bool> GraphExists(const OwnedTerm& graph);

  // Nodes may be names or ids. Erasing binds no name; inserting also creates the named graphs.
  // Both follow the schema.
  Status Erase(const Quads& quads);
  Status Insert(const Quads& quads);
  // `writes` need no check against the schema.
  Status Apply(WriteSet writes);

  // Hands the writes to the interactive transaction, or else commits them. That fails with Aborted,
  // having written nothing, if another commit changed what was read.
  Status Finish();

 private:
  Status OpenSnapshot();
  // Raises the snapshot's id limit past the names that were bound since it was taken.
  void SeeOwnNames() { snapshot_->AddPendingWrites({}); }
  // Notes the reads of `query` and lets it see the writes so far.
  Status Prepare(const Query& query);
  Status ApplyUnderSchema(WriteSet writes);

  RequestContext& context_;
  Cluster& cluster_;
  const RunOptions options_;
  const TransactionId within_;
  std::unique_ptr<Snapshot> snapshot_;
  std::optional<Reader> reader_;
  ReadTracker reads_;
  uint64_t schema_epoch_ = UINT64_MAX;  // The oldest that any write was checked under.
  Reservation memory_;
  std::vector<WriteSet> steps_;
  size_t shown_ = 0;  // How many of them the snapshot has been given.
};

// The snapshot of the interactive transaction `within`, or for 0 a new one.
StatusOr<std::unique_ptr<Snapshot>> SnapshotFor(RequestContext& context, Cluster& cluster,
                                                TransactionId within);

// Runs `body` in a transaction and commits it, again and again while that is aborted, until the
// deadline. Returns the plans of the last attempt.
StatusOr<std::string> RunTransaction(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                                     const RunOptions& options,
                                     absl::FunctionRef<Status(Transaction&)> body);

// The writes that insert `quads` and create the named graphs among them. They are not yet
// checked against the schema.
StatusOr<WriteSet> Insertion(RequestContext& context, Cluster& cluster, const Quads& quads);

// The statement that records that the named graph exists.
Quads RegistryEntry(Term graph);

}  // namespace hopgraph
