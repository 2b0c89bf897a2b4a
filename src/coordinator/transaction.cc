#include "coordinator/transaction.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "catalog/write_rules.h"
#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/unique_values.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

void AppendRegistryEntry(Term graph, Quads& quads) {
  quads.Append(graph, Term::Node(kGraphRegistry), Term::Boolean(true));
}

// A reserved IRI that a query has already turned into its node does not pass through Bind.
Status ReserveUids(RequestContext& context, Cluster& cluster, const Quads& quads) {
  std::vector<NodeId> chosen;
  for (const Column* column : ColumnsOf(quads)) {
    if (column->Is(Kind::kName)) continue;
    for (size_t row = 0; row < column->size(); ++row) {
      const Term term = (*column)[row];
      if (term.kind == Kind::kNode && IsUidNode(term.payload)) chosen.push_back(term.payload);
    }
  }
  return chosen.empty() ? OkStatus() : cluster.AllocateNodes(context, 0, chosen).status();
}

}  // namespace

Quads RegistryEntry(Term graph) {
  Quads entry;
  AppendRegistryEntry(graph, entry);
  return entry;
}

StatusOr<WriteSet> Insertion(RequestContext& context, Cluster& cluster, const Quads& quads) {
  HG_RETURN_IF_ERROR(ReserveUids(context, cluster, quads));
  HG_ASSIGN_OR_RETURN(Quads bound, BindQuads(context, cluster, quads));
  absl::flat_hash_set<NodeId> graphs;
  NodeId previous = 0;  // The payload of the default graph.
  for (const NodeId graph : bound.graphs.payloads()) {
    if (std::exchange(previous, graph) != graph && graph != 0) graphs.insert(graph);
  }
  for (const NodeId graph : graphs) AppendRegistryEntry(Term::Node(graph), bound);
  return WriteSet::Of({}, bound);
}

StatusOr<std::unique_ptr<Snapshot>> SnapshotFor(RequestContext& context, Cluster& cluster,
                                                TransactionId within) {
  return within != 0 ? cluster.Resume(context, within) : cluster.TakeSnapshot(context);
}

Status Transaction::OpenSnapshot() {
  if (snapshot_) return OkStatus();
  HG_ASSIGN_OR_RETURN(snapshot_, SnapshotFor(context_, cluster_, within_));
  reader_.emplace(context_, *snapshot_, options_);
  return OkStatus();
}

StatusOr<Names*> Transaction::names() {
  HG_RETURN_IF_ERROR(OpenSnapshot());
  return &snapshot_->names();
}

Status Transaction::Prepare(const Query& query) {
  HG_RETURN_IF_ERROR(OpenSnapshot());
  reads_.Add(query.relation);
  const auto unseen = std::span(steps_).subspan(std::exchange(shown_, steps_.size()));
  if (unseen.empty()) return OkStatus();
  snapshot_->AddPendingWrites(WriteSet::Sequence({unseen.begin(), unseen.end()}));
  return OkStatus();
}

Status Transaction::Run(const Query& query, RowConsumer consume) {
  HG_RETURN_IF_ERROR(Prepare(query));
  return reader_->Run(query, consume);
}

StatusOr<bool> Transaction::GraphExists(const OwnedTerm& graph) {
  const Query query = GraphExistence(graph);
  HG_RETURN_IF_ERROR(Prepare(query));
  return reader_->HasRows(query);
}

Status Transaction::Erase(const Quads& quads) {
  if (quads.empty()) return OkStatus();
  HG_RETURN_IF_ERROR(OpenSnapshot());
  SeeOwnNames();
  HG_ASSIGN_OR_RETURN(Quads found, LookUpQuads(context_, *snapshot_, quads));
  const auto columns = ColumnsOf(found);
  Selection known;
  for (uint32_t row = 0; row < found.size(); ++row) {
    if (std::ranges::any_of(columns,
                            [&](const Column* c) { return c->kind(row) == Kind::kName; })) {
      // It is not stored, and leaving it out relies on nobody storing it before the commit.
      reads_.Add(found.predicates[row], found.subjects[row]);
    } else {
      known.push_back(row);
    }
  }
  KeepRows(known, found);
  return ApplyUnderSchema(WriteSet::Of(found, {}));
}

Status Transaction::Insert(const Quads& quads) {
  if (quads.empty()) return OkStatus();
  Reservation working(context_.budget());  // The statements with ids, and their sorted copy.
  HG_RETURN_IF_ERROR(working.Resize(quads.size() * 8 * sizeof(Term)));
  HG_ASSIGN_OR_RETURN(WriteSet writes, Insertion(context_, cluster_, quads));
  return ApplyUnderSchema(std::move(writes));
}

Status Transaction::ApplyUnderSchema(WriteSet writes) {
  // A stale schema would abort an interactive transaction, and resuming fetches all its writes.
  if (within_ != 0 && !snapshot_) HG_RETURN_IF_ERROR(cluster_.TakeSnapshot(context_).status());
  const std::shared_ptr<const SchemaView> known = cluster_.KnownSchema(context_.space());
  // A stale schema that lets a write through is caught at the commit; one that refuses is not.
  const auto has_rules = [&](const auto& tablet) { return known->Find(tablet.first) != nullptr; };
  if (std::ranges::any_of(writes.tablets, has_rules)) HG_RETURN_IF_ERROR(OpenSnapshot());
  const SchemaView& schema = snapshot_ ? snapshot_->schema() : *known;
  schema_epoch_ = std::min(schema_epoch_, schema.epoch());
  HG_RETURN_IF_ERROR(ConformWrites(schema, writes));
  return Apply(std::move(writes));
}

Status Transaction::Apply(WriteSet writes) {
  if (writes.empty()) return OkStatus();
  // Merging and committing each make one more copy.
  HG_RETURN_IF_ERROR(WithContext(memory_.Grow(2 * writes.bytes()), "holding the update's changes"));
  steps_.push_back(std::move(writes));
  return context_.Check();
}

Status Transaction::Finish() {
  const WriteSet writes = WriteSet::Sequence(std::move(steps_));
  // Without writes it took effect, as a query does, at its snapshot.
  if (writes.empty()) return OkStatus();
  ReadSet reads;
  if (snapshot_) {
    SeeOwnNames();
    if (within_ == 0) {
      HG_ASSIGN_OR_RETURN(reads,
                          reads_.Resolve(context_, snapshot_->names(), snapshot_->id_limit()));
    }
    HG_RETURN_IF_ERROR(CheckUniqueValues(context_, *snapshot_, writes, reads));
  }
  if (within_ != 0) return cluster_.AddWrites(context_, within_, writes, schema_epoch_);
  reads.schema_epoch = schema_epoch_;
  return cluster_.Commit(context_, writes, reads, snapshot_ ? snapshot_->timestamp() : 0).status();
}

StatusOr<std::string> RunTransaction(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                                     const RunOptions& options,
                                     absl::FunctionRef<Status(Transaction&)> body) {
  std::string plans;
  HG_RETURN_IF_ERROR(turns.RetryConflicts(context, [&] {
    Transaction transaction(context, cluster, options);
    HG_RETURN_IF_ERROR(body(transaction));
    plans = transaction.plans();
    return transaction.Finish();
  }));
  return plans;
}

}  // namespace hopgraph
