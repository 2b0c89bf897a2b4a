#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "access/authenticator.h"
#include "cluster/cluster.h"

namespace hopgraph {

// The cluster as one request of one user may use it. Every right on a predicate is checked here and
// nowhere else: what the user may not read does not exist, and a change that they may not make
// fails with PermissionDenied.
//
// The rights are those that hold at the request's first snapshot. A request that would take none
// takes one for them, so no change of rights is missed by a request that starts after it.
class Session final : public Cluster {
 public:
  // For a caller without a name, who can do nothing.
  explicit Session(Authenticator& authenticator);
  // `account` is what this process knew of `identity`.
  Session(Authenticator& authenticator, Identity identity, std::shared_ptr<const Account> account);

  Authenticator& authenticator() const { return authenticator_; }
  const Identity& identity() const { return identity_; }
  const Account& account() const { return *(confirmed_ ? confirmed_account_ : presumed_account_); }
  // Comes before any other use. `context` must be of the user's namespace, and outlive that use.
  void Attach(RequestContext& context) { context_ = &context; }

  // The ids of transactions can be guessed, so going on with one takes its ticket. That is good for
  // one user, and only while they may write the same predicates.
  std::string TicketFor(TransactionId id) const;
  void Present(std::string ticket) { ticket_ = std::move(ticket); }

  Status Ready() override { return cluster_.Ready(); }
  StatusOr<std::unique_ptr<Snapshot>> TakeSnapshot(RequestContext& context) override;
  StatusOr<Column> Bind(RequestContext& context, const Column& terms) override;
  Status CheckWritable(RequestContext& context, NodeId predicate) override;
  StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes, const ReadSet& reads,
                             Timestamp read_at) override;
  StatusOr<std::unique_ptr<StagedWrites>> Stage(RequestContext& context) override;
  StatusOr<std::unique_ptr<Snapshot>> Begin(RequestContext& context) override;
  StatusOr<std::unique_ptr<Snapshot>> Resume(RequestContext& context, TransactionId id) override;
  Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                   uint64_t schema_epoch) override;
  StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                       const WriteSet& last, uint64_t schema_epoch) override;
  Status AbortTransaction(RequestContext& context, TransactionId id) override;
  StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                 std::span<const NodeId> chosen) override;
  // Lives as long as the session, as does the schema of a snapshot.
  std::shared_ptr<const SchemaView> KnownSchema(Namespace space) override;
  StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                    const SchemaChange& change,
                                                    const WriteSet& writes, const ReadSet& reads,
                                                    Timestamp read_at) override;
  // Goes by the rights at each call, since a stream outlasts them.
  StatusOr<std::vector<LoggedCommit>> ReadCommits(RequestContext& context,
                                                  ChangeCursor& cursor) override;
  const Archive* archive() override;
  // These two are needed when no snapshot can be had, and so go by the rights as last known.
  StatusOr<std::vector<ServerStatus>> ListServers(RequestContext& context) override;
  Administration* administration() override;
  // Workers get only what the request has read through its snapshot.
  analytics::WorkerNodes* worker_nodes() override { return cluster_.worker_nodes(); }

 private:
  class GuardedStage;

  const Rights& rights() const { return *account().rights; }
  Status CheckCaller(const RequestContext& context) const;
  // The user's account as of the last snapshot of this process.
  StatusOr<std::shared_ptr<const Account>> KnownAccount() const;
  // Fixes the rights, after a snapshot.
  Status Adopt();
  // Fixes the rights, if that has not been done. A failure is final.
  Status Confirm(RequestContext& context);
  StatusOr<std::unique_ptr<Snapshot>> Guard(StatusOr<std::unique_ptr<Snapshot>> snapshot);
  std::shared_ptr<const SchemaView> Guard(const SchemaView& schema);

  std::string TicketText(TransactionId id) const;
  bool Owns(TransactionId id) const;
  Status CheckOwner(RequestContext& context, TransactionId id);
  Status CheckWriter(RequestContext& context);
  // `right` is the one that each change in `writes` takes.
  Status CheckWrites(RequestContext& context, const WriteSet& writes, Right right,
                     const Rights& held);
  Status CheckChange(RequestContext& context, const SchemaChange& change);
  Status Refusal(RequestContext& context, Right right, NodeId predicate);

  Authenticator& authenticator_;
  Cluster& cluster_;
  const Identity identity_;
  const std::shared_ptr<const Account> presumed_account_;
  RequestContext* context_ = nullptr;
  std::string ticket_;
  std::atomic<TransactionId> begun_ = 0;

  std::mutex mutex_;  // Guards the setting of what follows.
  std::optional<Status> confirmation_;
  std::shared_ptr<const Account> confirmed_account_;
  std::atomic<bool> confirmed_ = false;
  std::map<const SchemaView*, std::shared_ptr<const SchemaView>> schemas_;
};

}  // namespace hopgraph
