#include "backup/restore.h"

#include "access/policy.h"
#include "backup/space_contexts.h"
#include "backup/stream.h"
#include "cluster/archive.h"
#include "coordinator/dql_service.h"
#include "coordinator/load.h"
#include "loader/deferred_writes.h"
#include "term/column_codec.h"
#include "txn/write_check.h"

namespace hopgraph {
namespace {

// What is gathered before it goes to the sequencer.
constexpr size_t kBatchBytes = 1 << 20;

Status NotEmpty() {
  return FailedPrecondition("the store is not empty; restore into a new folder or cluster");
}

bool OnlyInserts(const WriteSet& writes) {
  return !writes.clear_default_graph && !writes.clear_named_graphs && !writes.clear_registry &&
         std::ranges::all_of(writes.tablets, [](const auto& entry) {
           const TabletWrites& tablet = entry.second;
           return !tablet.clear_default_graph && tablet.cleared.size() + tablet.erased.size() == 0;
         });
}

// The data of one namespace. Nodes keep their ids, so that uids and blank nodes stay the same.
class SpaceRestore {
 public:
  SpaceRestore(RequestContext& context, Cluster& cluster) : context_(context), cluster_(cluster) {}

  Status SetUids(std::string_view body) {
    ByteReader in(body);
    first_free_uid_ = DecodeUidState(in).free.Take(1).value_or(1);
    return in.ok() ? OkStatus() : DataLoss("a lease of uids is cut short");
  }

  Status AddNames(NodeId first, std::string_view body) {
    ByteReader in(body);
    HG_ASSIGN_OR_RETURN(const Column names, DecodeColumn(in));
    if (first != next_id_ + names_.size())
      return DataLoss("the names from {} are out of order", first);
    names_.AppendCopies(names);
    return names_.bytes() < kBatchBytes ? OkStatus() : BindNames();
  }

  // Follows the last name. Fails if the namespace has been written since `empty_at`, if that is
  // given.
  Status Prepare(const SchemaView& schema, std::optional<Timestamp> empty_at) {
    HG_RETURN_IF_ERROR(BindNames());
    if (first_free_uid_ > 1) {
      HG_RETURN_IF_ERROR(cluster_.AllocateNodes(context_, first_free_uid_ - 1, {}).status());
    }
    declared_first_.drop_all = true;
    for (const TypeSchema* type : schema.Types()) declared_first_.types.push_back(*type);
    // A predicate may hold values of another type only if it is declared after they are stored.
    for (const PredicateSchema* predicate : schema.Predicates()) {
      (predicate->needs_conversion ? declared_last_ : declared_first_)
          .predicates.push_back(*predicate);
    }
    return Alter(declared_first_, empty_at);
  }

  // The chunks of a full backup have no timestamp. One that was read after some commits already has
  // their effect, so it does no harm that all commits are applied after all chunks.
  Status AddCommit(const LogEntry& entry) {
    ByteReader in(entry.body);
    HG_ASSIGN_OR_RETURN(WriteSet writes, DecodeWriteSet(in));
    HG_RETURN_IF_ERROR(CheckWellFormed(writes));
    if (entry.number == 0) {
      if (!OnlyInserts(writes)) return DataLoss("a chunk of statements erases some");
      HG_RETURN_IF_ERROR(ReserveChosenUids(writes));
      return deferred_->Add(writes);
    }
    commit_bytes_ += writes.bytes() + sizeof(WriteSet);
    commits_.push_back(std::move(writes));
    return commit_bytes_ < kBatchBytes ? OkStatus() : DeferCommits();
  }

  Status Commit() {
    HG_RETURN_IF_ERROR(DeferCommits());
    HG_RETURN_IF_ERROR(RetryStaging([this](bool as_tables) -> Status {
      HG_ASSIGN_OR_RETURN(const auto staged, cluster_.Stage(context_));
      // Without a schema, every value stays.
      HG_RETURN_IF_ERROR(deferred_->Send(*staged, *Catalog().Schema(context_.space()), as_tables));
      return staged->Commit({.schema_epoch = epoch_}, 0).status();
    }));
    deferred_.reset();
    return declared_last_.predicates.empty() ? OkStatus() : Alter(declared_last_);
  }

  Status AwaitReady() {
    HG_RETURN_IF_ERROR(AwaitIndexes(context_, cluster_, declared_first_));
    return AwaitIndexes(context_, cluster_, declared_last_);
  }

 private:
  Status BindNames() {
    if (names_.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const Column ids, cluster_.Bind(context_, std::exchange(names_, {})));
    for (const NodeId id : ids.payloads()) {
      if (id != next_id_++) return NotEmpty();
    }
    return OkStatus();
  }

  Status Alter(const SchemaChange& change, std::optional<Timestamp> unwritten_since = {}) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    const ReadSet reads{.schema_epoch = snapshot->schema().epoch(),
                        .everything = unwritten_since.has_value()};
    const auto schema = cluster_.Alter(context_, change, {}, reads,
                                       unwritten_since.value_or(snapshot->timestamp()));
    if (absl::IsAborted(schema.status())) {
      return Aborted("the store was written, or its sequencer changed, during the restore");
    }
    HG_RETURN_IF_ERROR(schema.status());
    epoch_ = (*schema)->epoch();
    return OkStatus();
  }

  // The uids that users chose above those that were handed out.
  Status ReserveChosenUids(const WriteSet& writes) {
    std::vector<NodeId> chosen;
    for (const auto& [predicate, tablet] : writes.tablets) {
      const Statements& inserted = tablet.inserted;
      for (const Column* column : {&inserted.graphs, &inserted.subjects, &inserted.objects}) {
        for (size_t row = 0; row < column->size(); ++row) {
          const Term term = (*column)[row];
          if (term.kind == Kind::kNode && term.payload >= NodeOfUid(first_free_uid_)) {
            chosen.push_back(term.payload);
          }
        }
      }
    }
    return chosen.empty() ? OkStatus() : cluster_.AllocateNodes(context_, 0, chosen).status();
  }

  Status DeferCommits() {
    commit_bytes_ = 0;
    const WriteSet writes = WriteSet::Sequence(std::exchange(commits_, {}));
    if (writes.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(ReserveChosenUids(writes));
    return deferred_->Amend(writes);
  }

  RequestContext& context_;
  Cluster& cluster_;
  Uid first_free_uid_ = 1;
  NodeId next_id_ = kFirstNodeId;
  Column names_;  // From `next_id_` on.
  SchemaChange declared_first_;
  SchemaChange declared_last_;
  uint64_t epoch_ = 0;
  std::vector<WriteSet> commits_;
  size_t commit_bytes_ = 0;
  std::unique_ptr<DeferredWrites> deferred_ = DeferredWrites::Make(context_);
};

class StoreRestore final : public Restore {
 public:
  StoreRestore(RequestContext& context, const Archive& archive, bool honours_users)
      : context_(context),
        contexts_(context),
        archive_(archive),
        honours_users_(honours_users),
        entries_(context.budget()) {}

  Status CheckEmpty() {
    HG_ASSIGN_OR_RETURN(const Progress now, archive_.Now(context_));
    for (const TabletPiece& piece :
         archive_.catalog().AllPieces({now.catalog_version, now.timestamp})) {
      if (piece.tablet.predicate == kDictionary) continue;
      HG_ASSIGN_OR_RETURN(const PieceChunk chunk,
                          archive_.ReadChunk(contexts_[piece.tablet.space], piece.tablet,
                                             piece.subjects.first, now));
      if (!chunk.statements.empty()) return NotEmpty();
    }
    empty_at_ = now.timestamp;
    return OkStatus();
  }

  Status Add(std::string_view entries) override {
    return entries_.Add(entries, [this](const LogEntry& entry) { return Apply(entry); });
  }

  Status Commit() override {
    if (entries_.within_entry()) return DataLoss("the last entry is cut short");
    HG_RETURN_IF_ERROR(Prepare());
    for (auto& [number, space] : spaces_) HG_RETURN_IF_ERROR(space.Commit());
    // Only now, so that whoever began a restore that fails can still log in.
    if (HasPolicy()) {
      HG_RETURN_IF_ERROR(SpaceRestore(contexts_[kPolicyNamespace], archive_.cluster())
                             .Prepare(*catalog_.Schema(kPolicyNamespace), std::nullopt));
    }
    for (auto& [number, space] : spaces_) {
      HG_RETURN_IF_ERROR(
          WithContext(space.AwaitReady(), "all is restored, but indexes are still being built"));
    }
    return OkStatus();
  }

 private:
  bool HasPolicy() const { return !catalog_.Schema(kPolicyNamespace)->Types().empty(); }

  SpaceRestore& SpaceOf(Namespace space) {
    return spaces_.try_emplace(space, contexts_[space], archive_.cluster()).first->second;
  }

  Status Apply(const LogEntry& entry) {
    if (entry.type == LogEntry::Type::kCommit) {
      if (entry.space == kPolicyNamespace) return OkStatus();  // It has only a schema.
      HG_RETURN_IF_ERROR(Prepare());
      return SpaceOf(entry.space).AddCommit(entry);
    }
    if (prepared_) return InvalidArgument("the commits must follow all other entries");
    switch (entry.type) {
      case LogEntry::Type::kCatalog:
        HG_RETURN_IF_ERROR(catalog_.Apply(catalog_.version(), entry.body));
        if (honours_users_ || !HasPolicy()) return OkStatus();
        return FailedPrecondition("the backup has users, so the server needs --access-key-file");
      case LogEntry::Type::kLeaseUids:
        return SpaceOf(entry.space).SetUids(entry.body);
      case LogEntry::Type::kBind:
        return SpaceOf(entry.space).AddNames(entry.number, entry.body);
      default:
        return InvalidArgument("a backup has no entries of type {}", static_cast<int>(entry.type));
    }
  }

  Status Prepare() {
    if (std::exchange(prepared_, true)) return OkStatus();
    for (const Namespace space : catalog_.SchemaSpaces()) SpaceOf(space);
    spaces_.erase(kPolicyNamespace);
    for (auto& [number, space] : spaces_)
      HG_RETURN_IF_ERROR(space.Prepare(*catalog_.Schema(number), empty_at_));
    return OkStatus();
  }

  RequestContext& context_;
  SpaceContexts contexts_;
  const Archive& archive_;
  const bool honours_users_;
  EntrySplitter entries_;
  Catalog catalog_;  // The backup's. Only its schemas count.
  std::map<Namespace, SpaceRestore> spaces_;
  Timestamp empty_at_ = 0;
  bool prepared_ = false;
};

}  // namespace

StatusOr<std::unique_ptr<Restore>> Restore::Begin(RequestContext& context, const Archive& archive,
                                                  bool honours_users) {
  auto restore = std::make_unique<StoreRestore>(context, archive, honours_users);
  HG_RETURN_IF_ERROR(restore->CheckEmpty());
  return restore;
}

}  // namespace hopgraph
