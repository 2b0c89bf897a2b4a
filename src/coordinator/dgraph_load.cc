// A load of Dgraph's files into a store that is in use.
#include <algorithm>
#include <map>
#include <utility>

#include "base/unique.h"
#include "coordinator/dql_commands.h"
#include "coordinator/dql_destination.h"
#include "coordinator/dql_engine.h"
#include "coordinator/dql_service.h"
#include "coordinator/load.h"
#include "coordinator/unique_values.h"
#include "dql_write/schema_check.h"
#include "dql_write/stored_rules.h"
#include "loader/deferred_writes.h"
#include "loader/dgraph_reader.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

// Keeps no snapshot, as a load may outlast one, and knows which uids its blank nodes were given.
class LoadDestination final : public dql::Destination {
 public:
  // With `all_open`, no predicate is left to infer.
  LoadDestination(RequestContext& context, Cluster& cluster, bool all_open)
      : context_(context), cluster_(cluster), all_open_(all_open) {}

  StatusOr<Column> Bind(const Column& terms) override { return cluster_.Bind(context_, terms); }
  StatusOr<bool> IsOpen(NodeId predicate) override {
    return all_open_ ? true : ClusterDestination(context_, cluster_).IsOpen(predicate);
  }

  StatusOr<NodeId> AllocateNodes(uint64_t count, std::span<const NodeId> chosen) override {
    for (const NodeId node : chosen) {
      const auto given = given_.upper_bound(node);
      if (given == given_.end() || given->second > node) continue;
      return InvalidArgument(
          "the uid {:#x} has gone to a blank node earlier in this load; put the statements that "
          "have uids first, or load with new uids",
          UidOfNode(node));
    }
    HG_ASSIGN_OR_RETURN(const NodeId first, cluster_.AllocateNodes(context_, count, chosen));
    if (count > 0) given_.emplace(first + count, first);
    return first;
  }

 private:
  RequestContext& context_;
  Cluster& cluster_;
  const bool all_open_;
  std::map<NodeId, NodeId> given_;  // The first node of each range, by its end.
};

bool HasBlankNode(const Column& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (column[row].is_blank_name()) return true;
  }
  return false;
}

// Whether the two ask the same of writes and of indexes.
bool SameRules(PredicateSchema a, const PredicateSchema* b) {
  if (b == nullptr || a.indexes.size() != b->indexes.size()) return false;
  for (size_t i = 0; i < a.indexes.size(); ++i) a.indexes[i].ready = b->indexes[i].ready;
  a.needs_conversion = b->needs_conversion;
  return a == *b;
}

Status SchemaChanged(std::string_view predicate) {
  return Aborted("the schema of '{}' changed during the load; nothing was loaded", predicate);
}

class StagingDgraphLoad final : public DgraphLoad {
 public:
  StagingDgraphLoad(RequestContext& context, Cluster& cluster)
      : context_(context), cluster_(cluster) {}

  Status Begin(const DgraphLoadOptions& options) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    stored_ = &snapshot->schema();
    HG_ASSIGN_OR_RETURN(schema_, LoadSchema::Make(options, context_.budget(),
                                                  LoadSchema::Store{*stored_, predicates_}));
    writer_.emplace(context_, nodes_, *schema_);
    reader_.emplace(
        *schema_, DgraphReader::Options{.new_uids = options.new_uids, .in_order = true},
        [this](dql::Edges edges, uint64_t /*order*/) { return Take(std::move(edges)); });
    return OkStatus();
  }

  StatusOr<uint64_t> Read(ByteSource& source, const DgraphDocument& document) override {
    HG_RETURN_IF_ERROR(status_);
    StatusOr<uint64_t> statements = reader_->Read(source, document);
    status_ = statements.status();
    return statements;
  }

  Status Commit() override {
    HG_RETURN_IF_ERROR(std::exchange(status_, FailedPrecondition("the load has already ended")));
    HG_RETURN_IF_ERROR(StageWaiting());
    const WriteSet unique = unique_.Release();
    const Status committed = RetryStaging([&](bool as_tables) { return Try(unique, as_tables); });
    if (!committed.ok()) {
      return altered_ ? WithContext(committed, "the schema has changed, but loading failed")
                      : committed;
    }
    return WithContext(AwaitIndexes(context_, cluster_, schema_->Change()),
                       "the data is loaded, but its indexes are still being built");
  }

 private:
  Status Try(const WriteSet& unique, bool as_tables) {
    HG_ASSIGN_OR_RETURN(const auto staged, cluster_.Stage(context_));
    HG_RETURN_IF_ERROR(deferred_->Send(*staged, *schema_, as_tables));
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    HG_ASSIGN_OR_RETURN(const SchemaChange change, ChangeTo(snapshot->schema()));

    // The declarations must fit what is stored, before the check of unique values adds to that.
    HG_ASSIGN_OR_RETURN(const ReadSet checked, CheckDeclarations(*snapshot, change));
    ReadSet reads{.schema_epoch = checked.schema_epoch};
    if (!unique.empty()) {
      HG_RETURN_IF_ERROR(CheckUniqueValues(context_, *snapshot, unique, reads, schema_.get()));
      HG_RETURN_IF_ERROR(staged->Add(unique));
    }

    if (!change.predicates.empty() || !change.types.empty()) {
      HG_ASSIGN_OR_RETURN(const auto altered,
                          cluster_.Alter(context_, change, {}, checked, snapshot->timestamp()));
      altered_ = true;
      // The commit will overlook every change up to this one, so another's must be caught here.
      HG_ASSIGN_OR_RETURN(const SchemaChange undone, ChangeTo(*altered));
      if (!undone.predicates.empty()) return SchemaChanged(undone.predicates[0].name);
      reads.schema_epoch = altered->epoch();
    }
    return staged->Commit(reads, snapshot->timestamp()).status();
  }

  // Blank nodes wait for their uids while there is room, so that a uid which the files name later
  // is reserved before them.
  Status Take(dql::Edges edges) {
    HG_RETURN_IF_ERROR(context_.Check());
    const bool can_wait = !overflowed_ && (!waiting_.empty() || HasBlankNode(edges.subjects) ||
                                           HasBlankNode(edges.objects));
    if (!can_wait) return Stage(edges);
    std::vector<NodeId> chosen;
    size_t bytes = edges.size() * 6 * sizeof(Term);
    for (const Column* column : {&edges.subjects, &edges.objects, &edges.facets}) {
      for (size_t row = 0; row < edges.size(); ++row) {
        const Term term = (*column)[row];
        if (term.kind == Kind::kNode && IsUidNode(term.payload)) chosen.push_back(term.payload);
        bytes += 2 * TextBytes(term);
      }
    }
    SortUnique(chosen);
    if (!chosen.empty()) HG_RETURN_IF_ERROR(nodes_.AllocateNodes(0, chosen).status());
    waiting_.push_back(std::move(edges));
    overflowed_ = waiting_memory_.bytes() + bytes > context_.budget().limit() / 8 ||
                  !waiting_memory_.Grow(bytes).ok();
    return overflowed_ ? StageWaiting() : OkStatus();
  }

  Status StageWaiting() {
    for (dql::Edges& edges : waiting_) HG_RETURN_IF_ERROR(Stage(std::exchange(edges, {})));
    waiting_.clear();
    return waiting_memory_.Resize(0);
  }

  Status Stage(const dql::Edges& edges) {
    HG_ASSIGN_OR_RETURN(WriteSet writes, writer_->Translate({}, edges));
    HG_RETURN_IF_ERROR(unique_.Hold(*schema_, writes));
    if (dql::NeedsStoredRules(*schema_, writes)) {
      HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
      SnapshotEngine engine(context_, *snapshot);
      HG_RETURN_IF_ERROR(dql::ApplyStoredRules(engine, *schema_, writes));
    }
    return writes.empty() ? OkStatus() : deferred_->Add(writes);
  }

  // Fails unless the stored entries that the load has written under are still in `now`.
  Status CheckUnchanged(const SchemaView& now) const {
    for (const PredicateSchema* predicate : schema_->Borrowed()) {
      if (SameRules(*predicate, now.Find(predicate->name))) continue;
      return SchemaChanged(predicate->name);
    }
    return OkStatus();
  }

  StatusOr<SchemaChange> ChangeTo(const SchemaView& now) const {
    HG_RETURN_IF_ERROR(CheckUnchanged(now));
    for (const std::string& name : schema_->OpenPredicates()) {
      if (now.Find(name) == nullptr || stored_->Find(name) != nullptr) continue;
      return Aborted("'{}' got a schema during the load; nothing was loaded", name);
    }
    SchemaChange change = schema_->Change();
    std::erase_if(change.predicates, [&](const PredicateSchema& predicate) {
      return SameRules(predicate, now.Find(predicate.name));
    });
    for (const PredicateSchema& predicate : change.predicates) {
      if (!predicate.inferred || now.Find(predicate.name) == nullptr) continue;
      return Aborted("'{}' got a schema during the load; nothing was loaded", predicate.name);
    }
    return change;
  }

  // Returns what the check has read.
  StatusOr<ReadSet> CheckDeclarations(Snapshot& snapshot, const SchemaChange& change) {
    ReadTracker tracker;
    SnapshotEngine engine(context_, snapshot, {}, &tracker);
    HG_RETURN_IF_ERROR(dql::CheckDeclarations(engine, change));
    HG_ASSIGN_OR_RETURN(ReadSet reads,
                        tracker.Resolve(context_, snapshot.names(), snapshot.id_limit()));
    reads.schema_epoch = snapshot.schema().epoch();
    return reads;
  }

  RequestContext& context_;
  Cluster& cluster_;
  LoadDestination predicates_{context_, cluster_, /*all_open=*/false};
  LoadDestination nodes_{context_, cluster_, /*all_open=*/true};
  const SchemaView* stored_ = nullptr;  // When the load began.
  std::unique_ptr<LoadSchema> schema_;
  const std::unique_ptr<DeferredWrites> deferred_ = DeferredWrites::Make(context_);
  bool altered_ = false;
  std::optional<dql::EdgeWriter> writer_;
  std::optional<DgraphReader> reader_;
  Status status_;  // After an error, the load can never commit.

  std::vector<dql::Edges> waiting_;
  Reservation waiting_memory_{context_.budget()};
  bool overflowed_ = false;
  HeldUniqueValues unique_{context_.budget()};
};

}  // namespace

StatusOr<std::unique_ptr<DgraphLoad>> BeginDgraphLoad(RequestContext& context, Cluster& cluster,
                                                      const DgraphLoadOptions& options) {
  auto load = std::make_unique<StagingDgraphLoad>(context, cluster);
  HG_RETURN_IF_ERROR(load->Begin(options));
  return load;
}

}  // namespace hopgraph
