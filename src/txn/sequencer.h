#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "term/names.h"
#include "txn/committer.h"
#include "txn/freezer.h"
#include "txn/group_writer.h"
#include "txn/name_binder.h"
#include "txn/snapshot_point.h"
#include "txn/tablet_placer.h"
#include "txn/transaction_table.h"
#include "txn/uid_allocator.h"
#include "txn/write_history.h"

namespace hopgraph {

struct Alteration;

// How long the writes of an interactive transaction wait for its next request.
inline constexpr std::chrono::minutes kTransactionExpiry{5};

// With several replicas, a follower may give out a snapshot once it has known its last commit for
// this long. By then the sequencer gives out no older one: see AwaitOverdue.
inline constexpr std::chrono::milliseconds kCommitOverdue{3};

// A change to one piece, which holds only if the piece is still as it was.
struct PieceEdit {
  TabletPiece before;
  NodeId first = 0;    // Above that of `before` for a split, which changes nothing else.
  ServerList holders;  // A new one must be the target of a copy that is done and durable.
  PieceCopy copy;      // A new copy has not begun: the sequencer sets that.
};

// The one writer of the log, for one epoch: it orders commits, binds names and places tablets. What
// it acknowledges is durable in the log and applied to its replica. Thread-safe.
class Sequencer final : public Committer {
 public:
  // `log` and `replica` have caught up, and nothing else may append or apply until Stop. `names`
  // reads the dictionary, wherever that is. All three must outlive the sequencer.
  Sequencer(Log& log, Replica& replica, Names& names, ServerRecord self);

  // Begins the epoch, and admits this server. The first write does this by itself.
  Status Fence();
  // Adds a server to the catalog, or records its new address.
  Status Admit(const ServerRecord& server);
  // Refuses further writes with Unavailable, and waits for those under way.
  void Stop(const Status& reason) {
    writer_.Stop(reason);
    freezer_.Thaw();
  }
  Status health() const { return writer_.health(); }

  // Makes those of `edits`, which concern different pieces, that still hold, in one record. Returns
  // how many did. A copy does not become a holder while it lacks parts of an open stage, and
  // the pieces of a frozen tablet stay as they are.
  StatusOr<size_t> Rearrange(std::span<const PieceEdit> edits);
  // Does nothing to a dropped server, nor drops one that has pieces or is the last.
  Status SetServerState(ServerId server, ServerState state);
  void SetAway(std::set<ServerId> servers) { placer_.SetAway(std::move(servers)); }

  // Waits for the commits under way, if they began more than kCommitOverdue ago and a follower may
  // therefore have shown them. It never waits for a load or a large commit, which no follower shows
  // until SealLoad.
  Status AwaitOverdue(const RequestContext& context);
  // If the last group had one of those, follows it with another.
  Status SealLoad();
  // Logs a timestamp without a commit, unless there is one after `after` by then.
  Status Tick(Timestamp after);
  // Logs that the snapshots before `horizon` have expired, unless that is known. One thread at a
  // time may call it.
  Status MoveHorizon(Timestamp horizon);

  // As Cluster's TakeSnapshot, Begin and Resume.
  SnapshotPoint Now(Namespace space);
  StatusOr<SnapshotPoint> Begin(RequestContext& context);
  StatusOr<SnapshotPoint> Resume(RequestContext& context, TransactionId id);

  // Replaces each kName with its kNode, binding those that have no id yet.
  StatusOr<Column> Bind(RequestContext& context, const Column& terms);

  StatusOr<Timestamp> Commit(RequestContext& context, const WriteSet& writes, const ReadSet& reads,
                             Timestamp read_at) override;
  Status AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                   uint64_t schema_epoch) override;
  StatusOr<uint64_t> CommitTransaction(RequestContext& context, TransactionId id,
                                       const WriteSet& last, uint64_t schema_epoch) override;
  Status AbortTransaction(RequestContext& context, TransactionId id) override;
  StatusOr<NodeId> AllocateNodes(RequestContext& context, uint64_t count,
                                 std::span<const NodeId> chosen) override;
  StatusOr<std::shared_ptr<const SchemaView>> Alter(RequestContext& context,
                                                    const SchemaChange& change,
                                                    const WriteSet& writes, const ReadSet& reads,
                                                    Timestamp read_at) override;
  StatusOr<StageId> OpenStage(RequestContext& context) override;
  Status AddPart(RequestContext& context, StageId stage, const WriteSet& writes) override;
  Status Freeze(RequestContext& context, StageId stage, std::span<const NodeId> predicates,
                Timestamp read_at) override;
  StatusOr<Timestamp> CommitStage(RequestContext& context, StageId stage, uint64_t parts,
                                  const ReadSet& reads, Timestamp read_at) override;
  void DiscardStage(StageId stage) override;

  bool HasStages();
  // Notes that the owner of a stage is still there.
  void TouchStage(StageId stage);
  // Discards the stages that nobody has touched or added to for `idle`.
  void ExpireStages(std::chrono::milliseconds idle);
  void ExpireTransactions(std::chrono::milliseconds idle) { transactions_.Expire(idle); }
  // Asks the owners of the indexes that are not ready, and records those that are now complete.
  // A server that has not applied the log through the timestamp has none.
  using BuildSource = absl::FunctionRef<std::vector<IndexBuild>(Namespace, ServerId, Timestamp)>;
  Status PublishIndexes(BuildSource builds_of);

 private:
  struct Stage {
    Namespace space = 0;
    uint64_t parts = 0;
    WriteSet clears;
    // What its parts wrote to the registry, unless that is too much. Loads into different graphs
    // then do not conflict.
    std::optional<std::vector<PlaceKey>> graphs{std::in_place};
    absl::flat_hash_map<NodeId, Timestamp> predicates;  // The timestamp before its first part.
    RequestContext::Clock::time_point touched;
  };

  // Write, within the epoch, for what is no commit and so has no outcome to be unsure of.
  Status WriteRetriable(const GroupWriter::Options& options, GroupWriter::Add add);
  // Write, for a commit of `writes`, once none of their tablets is frozen.
  Status WriteThawed(const GroupWriter::Options& options, const WriteSet& writes,
                     GroupWriter::Add add);
  // Write, in a turn in which `blocked` is false. That is checked again after each thaw.
  Status WriteUnblocked(const GroupWriter::Options& options,
                        RequestContext::Clock::time_point give_up,
                        absl::FunctionRef<bool()> blocked, GroupWriter::Add add);
  static Status StageLost();
  // Also waits for the snapshot of `id`, which a follower may have given out.
  bool IsSnapshotId(const RequestContext& context, TransactionId id);
  bool Admitted(const ServerRecord& server) const;
  void AddAdmission(const ServerRecord& server, std::string& group) const;
  Footprint FootprintOf(Namespace space, const WriteSet& writes, Footprint::Use use) const;
  Status CheckSchema(Namespace space, const WriteSet& writes, uint64_t epoch) const;
  StatusOr<uint64_t> CommitPending(RequestContext& context, TransactionId id,
                                   const TransactionTable::Pending& pending, const WriteSet& last,
                                   uint64_t schema_epoch);

  // For the writer whose turn it is.
  Status CheckCommit(Namespace space, const WriteSet& writes, const ReadSet& reads,
                     Timestamp read_at) const;
  StatusOr<Timestamp> NextTimestamp();
  StatusOr<Timestamp> AddTick(std::string& group);
  // No follower will show the group that is being made, so AwaitOverdue need not wait for it.
  void NoteLoad();
  bool StillHolds(const PieceEdit& edit);
  // Whether the piece's copy began after the stage first wrote to its tablet.
  static bool MissesParts(const TabletPiece& piece, const Stage& stage);
  void RestartCopies(const Stage& stage, Timestamp at, std::string& group) const;
  // Gives a commit its timestamp. Nothing may fail after this.
  StatusOr<Timestamp> Record(Namespace space, const Footprint& footprint);
  void AddPlacements(Namespace space, const WriteSet& writes, std::string& group);
  void NoteGraphs(Stage& stage, const TabletWrites& registry) const;
  std::string CatalogChanges(Namespace space, const Alteration& alteration);
  void AddReadyIndexes(Namespace space, std::span<const IndexBuild> complete,
                       std::string& group) const;

  Replica& replica_;
  Names& names_;
  const ServerRecord self_;
  GroupWriter writer_;
  NameBinder binder_;
  UidAllocator uids_;
  TransactionTable transactions_;
  Freezer freezer_;
  std::atomic<bool> fenced_ = false;
  std::atomic<Timestamp> passwords_dropped_at_ = 0;
  std::atomic<Timestamp> ingested_at_ = 0;  // Indexes that were complete before may be no longer.

  // Used only by the writer whose turn it is.
  Timestamp timestamp_;
  WriteHistory history_;
  Reservation history_memory_;
  TabletPlacer placer_;

  // The first timestamp of the last group that had any, or 0 for a load, and when it was given out.
  std::mutex issued_mutex_;
  Timestamp issued_ = 0;
  std::chrono::nanoseconds issued_at_{};

  std::mutex stages_mutex_;
  absl::flat_hash_map<StageId, Stage> stages_;
};

}  // namespace hopgraph
