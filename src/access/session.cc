#include "access/session.h"

#include <algorithm>

#include "access/guarded_snapshot.h"
#include "access/known_nodes.h"
#include "base/bytes.h"
#include "cluster/archive.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

const std::shared_ptr<const Account>& Nobody() {
  static const auto nobody =
      std::make_shared<const Account>(Account{.rights = std::make_shared<const Rights>()});
  return nobody;
}

}  // namespace

// A load can take hours, so its commit checks once more.
class Session::GuardedStage final : public StagedWrites {
 public:
  GuardedStage(Session& session, RequestContext& context, std::unique_ptr<StagedWrites> staged)
      : session_(session), context_(context), staged_(std::move(staged)) {}

  Status Add(const WriteSet& writes) override {
    HG_RETURN_IF_ERROR(Allow(writes));
    return staged_->Add(writes);
  }

  StatusOr<BulkTablets*> FreezeEmpty(std::span<const NodeId> predicates) override {
    WriteSet outline;
    for (const NodeId predicate : predicates) outline.tablets[predicate];
    HG_RETURN_IF_ERROR(Allow(outline));
    return staged_->FreezeEmpty(predicates);
  }

  StatusOr<Timestamp> Commit(const ReadSet& reads, Timestamp read_at) override {
    const std::lock_guard lock(mutex_);
    HG_RETURN_IF_ERROR(refusal_);
    HG_RETURN_IF_ERROR(session_.cluster_.TakeSnapshot(context_).status());
    HG_ASSIGN_OR_RETURN(const auto now, session_.KnownAccount());
    HG_RETURN_IF_ERROR(session_.CheckWrites(context_, outline_, kWriteRight, *now->rights));
    return staged_->Commit(reads, read_at);
  }

 private:
  Status Allow(const WriteSet& writes) {
    const Status allowed = session_.CheckWrites(context_, writes, kWriteRight, session_.rights());
    const std::lock_guard lock(mutex_);
    refusal_.Update(allowed);
    HG_RETURN_IF_ERROR(refusal_);
    outline_.clear_default_graph |= writes.clear_default_graph;
    outline_.clear_named_graphs |= writes.clear_named_graphs;
    outline_.clear_registry |= writes.clear_registry;
    for (const auto& [predicate, tablet] : writes.tablets) outline_.tablets[predicate];
    return OkStatus();
  }

  Session& session_;
  RequestContext& context_;
  const std::unique_ptr<StagedWrites> staged_;
  std::mutex mutex_;
  Status refusal_;
  WriteSet outline_;  // What has been added, without its statements.
};

Session::Session(Authenticator& authenticator) : Session(authenticator, {}, Nobody()) {}

Session::Session(Authenticator& authenticator, Identity identity,
                 std::shared_ptr<const Account> account)
    : authenticator_(authenticator),
      cluster_(authenticator.cluster()),
      identity_(std::move(identity)),
      presumed_account_(std::move(account)) {}

Status Session::CheckCaller(const RequestContext& context) const {
  if (identity_.user.empty()) return Unauthenticated("this needs a user's password or token");
  HG_CHECK(context.space() == identity_.space);
  return OkStatus();
}

StatusOr<std::shared_ptr<const Account>> Session::KnownAccount() const {
  HG_ASSIGN_OR_RETURN(const auto accounts, authenticator_.KnownAccounts());
  return accounts->Find(identity_);
}

Status Session::Adopt() {
  if (confirmed_) return OkStatus();
  const std::lock_guard lock(mutex_);
  if (confirmation_) return *confirmation_;
  StatusOr<std::shared_ptr<const Account>> account = KnownAccount();
  confirmation_ = account.status();
  HG_ASSIGN_OR_RETURN(confirmed_account_, std::move(account));
  confirmed_ = true;
  return OkStatus();
}

Status Session::Confirm(RequestContext& context) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  if (confirmed_) return OkStatus();
  if (const Status taken = cluster_.TakeSnapshot(context).status(); !taken.ok()) {
    const std::lock_guard lock(mutex_);
    if (!confirmation_) confirmation_ = taken;
  }
  return Adopt();
}

StatusOr<std::unique_ptr<Snapshot>> Session::Guard(StatusOr<std::unique_ptr<Snapshot>> snapshot) {
  HG_RETURN_IF_ERROR(snapshot.status());
  HG_RETURN_IF_ERROR(Adopt());
  if (rights().Allow(kReadRight, kEveryPredicate)) return snapshot;
  const SchemaView& schema = *Guard((*snapshot)->schema());
  return GuardSnapshot(*std::move(snapshot), schema, rights());
}

std::shared_ptr<const SchemaView> Session::Guard(const SchemaView& schema) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const SchemaView>& guarded = schemas_[&schema];
  if (!guarded) guarded = GuardSchema(schema, confirmed_ ? rights() : *Nobody()->rights);
  return guarded;
}

StatusOr<std::unique_ptr<Snapshot>> Session::TakeSnapshot(RequestContext& context) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  return Guard(cluster_.TakeSnapshot(context));
}

std::shared_ptr<const SchemaView> Session::KnownSchema(Namespace space) {
  HG_CHECK(context_ != nullptr && space == context_->space());
  // After a failure the schema is empty, and nothing that is made under it can be committed.
  const bool sees_all = Confirm(*context_).ok() && rights().Allow(kReadRight, kEveryPredicate);
  std::shared_ptr<const SchemaView> schema = cluster_.KnownSchema(space);
  return sees_all ? schema : Guard(*schema);
}

StatusOr<std::vector<ServerStatus>> Session::ListServers(RequestContext& context) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  HG_ASSIGN_OR_RETURN(std::vector<ServerStatus> servers, cluster_.ListServers(context));
  HG_ASSIGN_OR_RETURN(const auto now, KnownAccount());
  const auto hidden = [&](NodeId predicate) { return !now->rights->Allow(kReadRight, predicate); };
  for (ServerStatus& server : servers) {
    std::erase_if(server.tablets, hidden);
    std::erase_if(server.index_builds, [&](const auto& build) { return hidden(build.predicate); });
  }
  return servers;
}

StatusOr<std::vector<LoggedCommit>> Session::ReadCommits(RequestContext& context,
                                                         ChangeCursor& cursor) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  HG_ASSIGN_OR_RETURN(std::vector<LoggedCommit> commits, cluster_.ReadCommits(context, cursor));
  HG_ASSIGN_OR_RETURN(const auto now, KnownAccount());
  if (now->rights->Allow(kReadRight, kEveryPredicate)) return commits;
  for (LoggedCommit& commit : commits) {
    std::erase_if(commit.writes.tablets, [&](const auto& tablet) {
      return !now->rights->Allow(kReadRight, tablet.first);
    });
    commit.alters_schema &= !commit.writes.empty();
  }
  return commits;
}

const Archive* Session::archive() { return account().is_operator() ? cluster_.archive() : nullptr; }

Administration* Session::administration() {
  return account().is_operator() ? cluster_.administration() : nullptr;
}

std::string Session::TicketText(TransactionId id) const {
  std::string text;
  PutVarint(text, id);
  PutVarint(text, identity_.space);
  PutSized(text, identity_.user);
  PutSized(text, identity_.stamp);
  if (rights().Allow(kWriteRight, kEveryPredicate)) return text + '\0';
  for (const NodeId predicate : rights().PredicatesWith(kWriteRight)) PutVarint(text, predicate);
  return text;
}

std::string Session::TicketFor(TransactionId id) const {
  // A request that does nothing may name any transaction, and nothing will have checked it.
  if (!OnlyReads(id) && !Owns(id)) return "";
  return authenticator_.signer().Sign(TicketText(id));
}

bool Session::Owns(TransactionId id) const {
  return id == begun_ || authenticator_.signer().Verify(TicketText(id), ticket_);
}

Status Session::CheckOwner(RequestContext& context, TransactionId id) {
  HG_RETURN_IF_ERROR(Confirm(context));
  if (Owns(id)) return OkStatus();
  return PermissionDenied(
      "transaction {} came without its hash, is another user's, or began under other rights", id);
}

StatusOr<std::unique_ptr<Snapshot>> Session::Begin(RequestContext& context) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Snapshot> snapshot, Guard(cluster_.Begin(context)));
  begun_ = snapshot->transaction();
  return snapshot;
}

StatusOr<std::unique_ptr<Snapshot>> Session::Resume(RequestContext& context, TransactionId id) {
  HG_RETURN_IF_ERROR(CheckCaller(context));
  // Unless the presumed rights refuse, resuming is the one call that also confirms them.
  if (!Owns(id)) HG_RETURN_IF_ERROR(CheckOwner(context, id));
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Snapshot> snapshot, Guard(cluster_.Resume(context, id)));
  if (confirmed_account_ != presumed_account_) HG_RETURN_IF_ERROR(CheckOwner(context, id));
  return snapshot;
}

Status Session::AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                          uint64_t schema_epoch) {
  HG_RETURN_IF_ERROR(CheckOwner(context, id));
  HG_RETURN_IF_ERROR(CheckWrites(context, writes, kWriteRight, rights()));
  return cluster_.AddWrites(context, id, writes, schema_epoch);
}

StatusOr<uint64_t> Session::CommitTransaction(RequestContext& context, TransactionId id,
                                              const WriteSet& last, uint64_t schema_epoch) {
  HG_RETURN_IF_ERROR(CheckOwner(context, id));
  HG_RETURN_IF_ERROR(CheckWrites(context, last, kWriteRight, rights()));
  return cluster_.CommitTransaction(context, id, last, schema_epoch);
}

Status Session::AbortTransaction(RequestContext& context, TransactionId id) {
  HG_RETURN_IF_ERROR(CheckOwner(context, id));
  return cluster_.AbortTransaction(context, id);
}

StatusOr<Column> Session::Bind(RequestContext& context, const Column& terms) {
  HG_RETURN_IF_ERROR(CheckWriter(context));
  return cluster_.Bind(context, terms);
}

StatusOr<NodeId> Session::AllocateNodes(RequestContext& context, uint64_t count,
                                        std::span<const NodeId> chosen) {
  HG_RETURN_IF_ERROR(CheckWriter(context));
  if (!rights().Allow(kReadRight, kEveryPredicate) && !std::ranges::all_of(chosen, IsUidNode)) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, TakeSnapshot(context));
    HG_RETURN_IF_ERROR(CheckNamedNodesAreShown(context, *snapshot, chosen));
  }
  return cluster_.AllocateNodes(context, count, chosen);
}

Status Session::CheckWritable(RequestContext& context, NodeId predicate) {
  HG_RETURN_IF_ERROR(Confirm(context));
  if (predicate == kGraphRegistry && !rights().AllowAny(kWriteRight)) {
    return PermissionDenied("the user {} may not write any predicate", identity_.user);
  }
  WriteSet outline;
  outline.tablets[predicate];
  return CheckWrites(context, outline, kWriteRight, rights());
}

StatusOr<Timestamp> Session::Commit(RequestContext& context, const WriteSet& writes,
                                    const ReadSet& reads, Timestamp read_at) {
  HG_RETURN_IF_ERROR(Confirm(context));
  HG_RETURN_IF_ERROR(CheckWrites(context, writes, kWriteRight, rights()));
  return cluster_.Commit(context, writes, reads, read_at);
}

StatusOr<std::unique_ptr<StagedWrites>> Session::Stage(RequestContext& context) {
  HG_RETURN_IF_ERROR(CheckWriter(context));
  HG_ASSIGN_OR_RETURN(std::unique_ptr<StagedWrites> staged, cluster_.Stage(context));
  return std::make_unique<GuardedStage>(*this, context, std::move(staged));
}

StatusOr<std::shared_ptr<const SchemaView>> Session::Alter(RequestContext& context,
                                                           const SchemaChange& change,
                                                           const WriteSet& writes,
                                                           const ReadSet& reads,
                                                           Timestamp read_at) {
  HG_RETURN_IF_ERROR(CheckWriter(context));
  HG_RETURN_IF_ERROR(CheckChange(context, change));
  HG_RETURN_IF_ERROR(CheckWrites(context, writes, kAlterRight, rights()));
  HG_ASSIGN_OR_RETURN(std::shared_ptr<const SchemaView> schema,
                      cluster_.Alter(context, change, writes, reads, read_at));
  return rights().Allow(kReadRight, kEveryPredicate) ? schema : Guard(*schema);
}

Status Session::CheckWriter(RequestContext& context) {
  HG_RETURN_IF_ERROR(Confirm(context));
  if (rights().AllowAny(kWriteRight | kAlterRight)) return OkStatus();
  return PermissionDenied("the user {} may not change anything", identity_.user);
}

Status Session::CheckWrites(RequestContext& context, const WriteSet& writes, Right right,
                            const Rights& held) {
  if (held.Allow(right, kEveryPredicate)) return OkStatus();
  if (writes.clear_default_graph || writes.clear_named_graphs || writes.clear_registry) {
    return Refusal(context, right, kEveryPredicate);
  }
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (predicate != kGraphRegistry) {
      if (!held.Allow(right, predicate)) return Refusal(context, right, predicate);
      continue;
    }
    // Any writer may create a graph, but one that is dropped may hold what they cannot see.
    const bool drops =
        tablet.clear_default_graph || tablet.cleared.size() + tablet.erased.size() > 0;
    if (drops || !held.AllowAny(right)) return Refusal(context, right, kEveryPredicate);
  }
  return OkStatus();
}

Status Session::CheckChange(RequestContext& context, const SchemaChange& change) {
  if (rights().Allow(kAlterRight, kEveryPredicate)) return OkStatus();
  // A type may have fields that the user cannot see.
  if (change.drop_all || !change.types.empty() || !change.dropped_types.empty()) {
    return Refusal(context, kAlterRight, kEveryPredicate);
  }
  const std::shared_ptr<const SchemaView> schema = cluster_.KnownSchema(context.space());
  for (const std::string& name : change.dropped_predicates) {
    const PredicateSchema* dropped = schema->Find(name);
    if (dropped != nullptr && !rights().Allow(kAlterRight, dropped->id)) {
      return Refusal(context, kAlterRight, dropped->id);
    }
  }
  for (const PredicateSchema& predicate : change.predicates) {
    if (predicate.name == kTypePredicate) continue;  // Its one schema comes with any first change.
    const Right right = predicate.inferred ? kWriteRight : kAlterRight;
    if (!rights().Allow(right, predicate.id)) return Refusal(context, right, predicate.id);
  }
  return OkStatus();
}

Status Session::Refusal(RequestContext& context, Right right, NodeId predicate) {
  std::string what = "every predicate, which this request needs";
  if (predicate != kEveryPredicate) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context));
    HG_ASSIGN_OR_RETURN(
        const Column name,
        snapshot->names().ToNames(context, Column::Repeat(OwnedTerm(Term::Node(predicate)), 1)));
    what = fmt::format("<{}>", PredicateOfIri(name[0].text().value()));
  }
  return PermissionDenied("the user {} may not {} {}", identity_.user, PrintRights(right), what);
}

}  // namespace hopgraph
