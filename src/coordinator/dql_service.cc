#include "coordinator/dql_service.h"

#include <algorithm>

#include "channel/message_size.h"
#include "coordinator/dql_engine.h"
#include "coordinator/dql_translation.h"
#include "coordinator/unique_values.h"
#include "dql/parser.h"
#include "dql_write/expansion.h"
#include "dql_write/stored_rules.h"

namespace hopgraph {
namespace {

bool HasQuery(const dql::Request& request) {
  return !request.query.blocks.empty() || request.query.schema.has_value();
}

bool IsUnique(const SchemaView& schema, NodeId predicate) {
  const PredicateSchema* entry = schema.Find(predicate);
  return entry != nullptr && entry->unique;
}

// One try at a request. It opens its snapshot only once something must be read.
class DqlAttempt final : private MutationBasis {
 public:
  DqlAttempt(RequestContext& context, Cluster& cluster, const dql::Request& request,
             const DqlOptions& options)
      : context_(context),
        cluster_(cluster),
        request_(request),
        options_(options),
        writes_(!request.mutations.empty() && options.explain != Explain::kPlan),
        expands_(std::ranges::any_of(request.mutations, dql::NeedsExpansion)),
        transaction_(options.transaction),
        memory_(context.budget()) {}

  // True if the request is a whole transaction that writes.
  bool IsSelfContained() const { return writes_ && options_.commit && options_.transaction == 0; }

  // Comes before Run, for the one mutation of a self-contained request.
  Status Derive(DqlService::Deriver derive, dql::Mutation& mutation) {
    basis_schema_ = cluster_.KnownSchema(context_.space());
    const Status derived = derive(*this, mutation);
    if (absl::IsInvalidArgument(derived)) {
      // A refusal counts only under the newest schema.
      HG_ASSIGN_OR_RETURN(const auto newest, cluster_.TakeSnapshot(context_));
      if (newest->schema().epoch() != schema().epoch()) return Aborted("the schema has changed");
    }
    HG_RETURN_IF_ERROR(derived);
    return dql::CheckRequest(request_);
  }

  StatusOr<DqlOutcome> Run(Reservation& outcome_memory) {
    dql::Answer answer;
    if (HasQuery(request_)) {
      HG_RETURN_IF_ERROR(OpenSnapshot());
      HG_ASSIGN_OR_RETURN(answer,
                          dql::Evaluate(*engine_, request_.query, options_.answer, outcome_memory));
    }
    if (options_.one_message) HG_RETURN_IF_ERROR(CheckMessageSize("the reply", answer.body.size()));
    DqlOutcome outcome{.answer = std::move(answer.body), .touched = std::move(answer.touched)};
    if (writes_) {
      HG_ASSIGN_OR_RETURN(TranslatedMutations translated, Translate(answer.variables));
      const SchemaView& oldest = basis_schema_ ? *basis_schema_ : *translated.schema;
      HG_ASSIGN_OR_RETURN(outcome.committed_at, Write(translated.writes, oldest.epoch()));
      outcome.new_nodes = std::move(translated.new_nodes);
    } else if (transaction_ == 0) {
      HG_RETURN_IF_ERROR(OpenSnapshot());
    }
    outcome.transaction = transaction_;
    if (engine_) outcome.plans = engine_->plans();
    return outcome;
  }

 private:
  const SchemaView& schema() const override { return *basis_schema_; }
  StatusOr<Snapshot*> snapshot() override {
    derived_from_reads_ = true;
    HG_RETURN_IF_ERROR(OpenSnapshot());
    return snapshot_.get();
  }
  void NoteRead(Term predicate, Term subject) override { reads_.Add(predicate, subject); }

  // A plain mutation reads only for checks such as @unique, which the conflicts of snapshot
  // isolation protect more finely than a read set would.
  bool TracksReads() const {
    return IsSelfContained() && (HasQuery(request_) || expands_ || derived_from_reads_);
  }

  Status OpenSnapshot() {
    if (snapshot_) return OkStatus();
    if (TracksReads()) {
      HG_ASSIGN_OR_RETURN(snapshot_, cluster_.TakeSnapshot(context_));
    } else if (transaction_ != 0) {
      HG_ASSIGN_OR_RETURN(snapshot_, cluster_.Resume(context_, transaction_));
    } else {
      HG_RETURN_IF_ERROR(Begin());
    }
    engine_.emplace(context_, *snapshot_,
                    RunOptions{.explain = options_.explain, .optimize = options_.optimize},
                    TracksReads() ? &reads_ : nullptr);
    return OkStatus();
  }

  // A transaction that will not write needs no id of its own, and so does not wait for a slow
  // sequencer. The snapshot before the first commit has no other id.
  Status Begin() {
    if (options_.read_only) {
      HG_ASSIGN_OR_RETURN(snapshot_, cluster_.TakeSnapshot(context_));
      transaction_ = PublicTimestamp(snapshot_->timestamp());
      if (transaction_ != 0) return OkStatus();
    }
    HG_ASSIGN_OR_RETURN(snapshot_, cluster_.Begin(context_));
    transaction_ = snapshot_->transaction();
    return OkStatus();
  }

  // A stale schema costs a request that can be retried one more try, but would abort any other.
  StatusOr<std::shared_ptr<const SchemaView>> SchemaForWrites() {
    if (!IsSelfContained() && !snapshot_) {
      // Resuming would fetch all that the transaction has written.
      HG_RETURN_IF_ERROR(transaction_ == 0 ? OpenSnapshot()
                                           : cluster_.TakeSnapshot(context_).status());
    }
    return cluster_.KnownSchema(context_.space());
  }

  StatusOr<TranslatedMutations> Translate(const dql::Variables& variables) {
    std::vector<dql::Mutation> expanded;
    if (expands_) {
      HG_RETURN_IF_ERROR(OpenSnapshot());
      for (const dql::Mutation& mutation : request_.mutations) {
        HG_ASSIGN_OR_RETURN(expanded.emplace_back(),
                            dql::Expand(*engine_, mutation, variables, memory_));
      }
    }
    HG_ASSIGN_OR_RETURN(std::shared_ptr<const SchemaView> schema, SchemaForWrites());
    HG_ASSIGN_OR_RETURN(
        TranslatedMutations translated,
        TranslateMutations(context_, cluster_, expands_ ? expanded : request_.mutations,
                           std::move(schema)));
    // Committing makes one more copy.
    HG_RETURN_IF_ERROR(
        WithContext(memory_.Grow(2 * translated.writes.bytes()), "holding the mutation's changes"));
    HG_RETURN_IF_ERROR(CheckAgainstStored(*translated.schema, translated.writes));
    return translated;
  }

  Status CheckAgainstStored(const SchemaView& schema, WriteSet& writes) {
    if (dql::NeedsStoredRules(schema, writes)) {
      HG_RETURN_IF_ERROR(OpenSnapshot());
      HG_RETURN_IF_ERROR(dql::ApplyStoredRules(*engine_, schema, writes));
    }
    bool any_unique = false;
    for (const auto& [predicate, tablet] : writes.tablets) {
      if (!IsUnique(schema, predicate)) continue;
      any_unique = true;
      HG_RETURN_IF_ERROR(OpenSnapshot());
      // The check goes by the snapshot's schema.
      if (!IsUnique(snapshot_->schema(), predicate)) return GiveUp("the schema has changed");
    }
    if (!any_unique) return OkStatus();
    ReadSet reads;
    HG_RETURN_IF_ERROR(CheckUniqueValues(context_, *snapshot_, writes, reads));
    for (const NodeId predicate : reads.predicates) reads_.Add(Term::Node(predicate), {});
    return OkStatus();
  }

  Status GiveUp(std::string_view reason) {
    if (transaction_ != 0) HG_RETURN_IF_ERROR(cluster_.AbortTransaction(context_, transaction_));
    return Aborted("{}", reason);
  }

  // Returns the commit's timestamp, or 0 if the transaction goes on.
  StatusOr<uint64_t> Write(const WriteSet& writes, uint64_t schema_epoch) {
    if (!options_.commit) {
      HG_RETURN_IF_ERROR(cluster_.AddWrites(context_, transaction_, writes, schema_epoch));
      return 0;
    }
    if (transaction_ != 0) {
      return cluster_.CommitTransaction(context_, transaction_, writes, schema_epoch);
    }
    HG_ASSIGN_OR_RETURN(const Timestamp at, CommitSerializably(writes, schema_epoch));
    // Clients expect a start before the commit. Nobody is given this one, so it names no other's.
    transaction_ = PublicTimestamp(writes.empty() ? at : at - 1);
    return PublicTimestamp(at);
  }

  StatusOr<Timestamp> CommitSerializably(const WriteSet& writes, uint64_t schema_epoch) {
    // Without writes it took effect, as a query does, at its snapshot.
    if (writes.empty() && snapshot_) return snapshot_->timestamp();
    ReadSet reads;
    if (snapshot_) {
      HG_ASSIGN_OR_RETURN(reads,
                          reads_.Resolve(context_, snapshot_->names(), snapshot_->id_limit()));
    }
    reads.schema_epoch = schema_epoch;
    return cluster_.Commit(context_, writes, reads, snapshot_ ? snapshot_->timestamp() : 0);
  }

  RequestContext& context_;
  Cluster& cluster_;
  const dql::Request& request_;
  const DqlOptions& options_;
  const bool writes_;
  const bool expands_;
  TransactionId transaction_;  // 0 until one has begun; a serializable request needs none.
  std::shared_ptr<const SchemaView> basis_schema_;  // Null unless the mutation was derived.
  bool derived_from_reads_ = false;
  Reservation memory_;
  ReadTracker reads_;
  std::unique_ptr<Snapshot> snapshot_;
  std::optional<SnapshotEngine> engine_;
};

}  // namespace

StatusOr<DqlOutcome> DqlService::Run(RequestContext& context, const dql::Request& request,
                                     const DqlOptions& options, Reservation& memory) {
  HG_RETURN_IF_ERROR(dql::CheckRequest(request));
  if (request.mutations.empty()) return DqlAttempt(context, cluster_, request, options).Run(memory);
  if (options.read_only) return InvalidArgument("a read-only transaction cannot make mutations");
  if (!options.commit || options.transaction != 0) {
    if (options.commit) HG_RETURN_IF_ERROR(turns_.Admit(context));
    return DqlAttempt(context, cluster_, request, options).Run(memory);
  }
  const size_t held = memory.bytes();
  DqlOutcome outcome;
  HG_RETURN_IF_ERROR(turns_.RetryConflicts(context, [&]() -> Status {
    memory.ForceResize(held);
    HG_ASSIGN_OR_RETURN(outcome, DqlAttempt(context, cluster_, request, options).Run(memory));
    return OkStatus();
  }));
  return outcome;
}

StatusOr<DqlOutcome> DqlService::Mutate(RequestContext& context, Deriver derive,
                                        Reservation& memory) {
  const DqlOptions options{.commit = true};
  DqlOutcome outcome;
  HG_RETURN_IF_ERROR(turns_.RetryConflicts(context, [&]() -> Status {
    dql::Request request;
    dql::Mutation& mutation = request.mutations.emplace_back();
    DqlAttempt attempt(context, cluster_, request, options);
    HG_RETURN_IF_ERROR(attempt.Derive(derive, mutation));
    HG_ASSIGN_OR_RETURN(outcome, attempt.Run(memory));
    return OkStatus();
  }));
  return outcome;
}

StatusOr<uint64_t> DqlService::Commit(RequestContext& context, TransactionId transaction) {
  HG_RETURN_IF_ERROR(turns_.Admit(context));
  const uint64_t schema_epoch = cluster_.KnownSchema(context.space())->epoch();
  return cluster_.CommitTransaction(context, transaction, {}, schema_epoch);
}

Status DqlService::Abort(RequestContext& context, TransactionId transaction) {
  return cluster_.AbortTransaction(context, transaction);
}

}  // namespace hopgraph
