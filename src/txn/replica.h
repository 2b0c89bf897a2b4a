#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "catalog/catalog.h"
#include "dictionary/dictionary.h"
#include "kv/database.h"
#include "storage/store.h"
#include "txn/change_history.h"
#include "txn/entry.h"
#include "txn/holdings.h"
#include "txn/incoming_tables.h"
#include "txn/piece_contents.h"
#include "txn/replica_state.h"
#include "txn/transaction_id.h"

namespace hopgraph {

// One server's share of the data, as a function of the log: the catalog, and the pieces of tablets
// and of the dictionary that are placed on the server. One thread at a time may call Apply or
// Restore, and one CopyChunk or Tidy; all else is thread-safe.
class Replica {
 public:
  // `token` is that of this server's ServerRecord. `database` and `budget` must outlive the result.
  static StatusOr<std::unique_ptr<Replica>> Open(kv::Database& database, uint64_t token,
                                                 MemoryBudget& budget);

  // Applies the group that ends at `end`, and makes it readable. After one failure every call
  // fails, so that no group is ever skipped.
  Status Apply(const LogPosition& end, std::string_view group);
  // The failure of Apply, if any.
  Status health() const;

  Progress progress() const;
  Timestamp timestamp() const;
  // That of the last fence since the replica was opened, or 0.
  Timestamp fenced_at() const { return fenced_at_; }
  // The timestamp at which a transaction committed, or 0 if it has not. Fails if that is lost.
  StatusOr<Timestamp> CommitOf(TransactionId id) const;
  std::vector<IndexBuild> IndexBuilds(Namespace space) const;
  // Waits until the commits through `timestamp` and the names below `id_limit` can be read.
  Status Await(const RequestContext& context, Timestamp timestamp, NodeId id_limit,
               Catalog::Version catalog_version = 0) const;
  // Makes what has been applied durable, and returns how far that is.
  StatusOr<LogPosition> Sync();

  // All that a server without tablets needs in order to follow the log from `at`, which came
  // from progress().
  std::string Checkpoint(const Progress& at) const;
  // For a replica that has applied nothing.
  Status Restore(std::string_view checkpoint);

  // Gives the first chunk of `subjects`, from a holder of `piece`, as it was at `at`.
  using ChunkSource = absl::FunctionRef<StatusOr<PieceChunk>(
      const TabletPiece& piece, SubjectRange subjects, const Progress& at)>;
  // Takes the next chunk of one of holdings().Copies(), while the log goes on being applied. Fails
  // with Unavailable if the copy cannot advance now. This and Tidy need a replica that has caught
  // up since it was opened, as a crash may have left the store ahead of progress().
  Status CopyChunk(const IncomingCopy& copy, ChunkSource source);
  // Erases what the tablet has of pieces that are elsewhere. Older snapshots still see it.
  Status Tidy(TabletId tablet, const std::stop_token& stop);

  // Makes the copies durable as far as holdings() has shown them.
  Status SyncCopies();

  const Holdings& holdings() const { return holdings_; }
  const ChangeHistory& change_history() const { return change_history_; }
  // Comes before the first Apply.
  void KeepHistory(uint64_t bytes) { change_history_.set_capacity(bytes); }
  IncomingTables& incoming_tables() { return incoming_tables_; }
  // Rises whenever the server gives up names, before they are erased. The dictionary has no
  // snapshots, so a reader checks that this has stood still.
  uint64_t dictionary_losses() const { return dictionary_losses_; }
  // 0 until the catalog has this server.
  ServerId id() const { return catalog_.FindServer(token_); }

  // May be ahead of progress().catalog_version.
  const Catalog& catalog() const { return catalog_; }
  MemoryBudget& budget() const { return budget_; }
  Store& store() const { return *store_; }
  Dictionary& dictionary() const { return *dictionary_; }

 private:
  // What the log does to a piece while a chunk of it is on its way.
  struct Journal {
    TabletId tablet;
    SubjectRange subjects;
    std::vector<WriteSet> commits;
    std::vector<std::pair<NodeId, Column>> binds;  // Each with its first id.
    size_t bytes = 0;
  };

  Replica(kv::Database& database, uint64_t token, MemoryBudget& budget)
      : database_(database), token_(token), budget_(budget) {}

  Status Load();
  Status ApplyGroup(std::string_view group, Progress& next);
  Status ApplyEntry(const LogEntry& entry, Progress& next, kv::Batch& batch);
  Status ChangeCatalog(const LogEntry& entry, Progress& next, kv::Batch& batch);
  Status BindNames(const LogEntry& entry, Progress& next, kv::Batch& batch);
  Status BindWithin(const SubjectRanges& ids, Namespace space, NodeId first, const Column& names,
                    kv::Batch& batch);
  // Gives the store the token indexes of the newest schema, if the tablet is here.
  Status SetIndexes(Namespace space, Timestamp at, NodeId predicate);
  Status StartSeededIndexes();
  Status KeepPart(const LogEntry& entry, kv::Batch& batch);
  Status CommitStaged(const LogEntry& entry, kv::Batch& batch);
  // Those of the entry's predicates of which this server holds a piece.
  std::vector<NodeId> OwnPredicates(const LogEntry& entry) const;
  Status ExpectTables(const LogEntry& entry);
  Status IngestTables(const LogEntry& entry);
  Status ApplyWrites(const LogEntry& commit, std::string_view encoded);
  // Leaves out the subjects of other servers.
  void KeepOwn(Namespace space, Holdings::Part part, WriteSet& writes) const;
  Status Fail(const Status& status);
  void Publish(Progress progress);

  // Each of these needs `applying_`.
  void NoteInJournal(Namespace space, const WriteSet& writes);
  void NoteInJournal(Namespace space, NodeId first, const Column& names);
  void ChargeJournal(size_t bytes);
  Status AddChunk(const IncomingCopy& copy, PieceChunk chunk, Journal journal);

  // Writes outside the log's order, at the newest timestamp, what no reader looks at.
  Status WriteAside(absl::FunctionRef<Status(Timestamp, kv::Batch&)> stage);
  Status EraseStatements(TabletId tablet, SubjectRange subjects, const std::stop_token& stop);
  Status EraseNames(Namespace space, SubjectRange ids, const std::stop_token& stop);

  kv::Database& database_;
  const uint64_t token_;
  MemoryBudget& budget_;
  Catalog catalog_;
  Holdings holdings_{catalog_, token_};
  IncomingTables incoming_tables_{database_};
  ChangeHistory change_history_{database_};
  std::atomic<uint64_t> dictionary_losses_ = 0;
  std::atomic<Timestamp> fenced_at_ = 0;
  std::unique_ptr<Dictionary> dictionary_;
  std::unique_ptr<Store> store_;

  std::mutex applying_;  // Held to write to the store. Taken before any other mutex.
  std::optional<Journal> journal_;
  bool ingested_ = false;  // In the group that is being applied.

  mutable std::mutex mutex_;
  mutable std::condition_variable_any advanced_;
  Progress progress_;
  Status health_;
};

}  // namespace hopgraph
