#include "backup/restore.h"

#include "access/policy.h"
#include "backup/space_contexts.h"
#include "backup/stream.h"
#include "cluster/archive.h"
#include "term/column_codec.h"

namespace hopgraph {
namespace {

// What is gathered before it goes to the sequencer.
constexpr size_t kBatchBytes = 1 << 20;

Status NotEmpty() {
  return FailedPrecondition("the store is not empty; restore into a new folder or cluster");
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

  // Follows the last name.
  Status Prepare(const SchemaView& schema) {
    HG_RETURN_IF_ERROR(BindNames());
    if (first_free_uid_ > 1) {
      HG_RETURN_IF_ERROR(cluster_.AllocateNodes(context_, first_free_uid_ - 1, {}).status());
    }
    SchemaChange change{.drop_all = true};
    for (const TypeSchema* type : schema.Types()) change.types.push_back(*type);
    // A predicate may hold values of another type only if it is declared after they are stored.
    for (const PredicateSchema* predicate : schema.Predicates()) {
      (predicate->needs_conversion ? declared_last_ : change).predicates.push_back(*predicate);
    }
    HG_RETURN_IF_ERROR(Alter(change));
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    empty_at_ = snapshot->timestamp();
    return OkStatus();
  }

  Status AddCommit(std::string_view body) {
    ByteReader in(body);
    HG_ASSIGN_OR_RETURN(commits_.emplace_back(), DecodeWriteSet(in));
    commit_bytes_ += commits_.back().bytes() + sizeof(WriteSet);
    return commit_bytes_ < kBatchBytes ? OkStatus() : Stage();
  }

  Status Commit() {
    HG_RETURN_IF_ERROR(Stage());
    if (staged_) {
      const Status committed = staged_->Commit({.schema_epoch = epoch_}, empty_at_).status();
      staged_.reset();
      HG_RETURN_IF_ERROR(committed);
    }
    return declared_last_.predicates.empty() ? OkStatus() : Alter(declared_last_);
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

  Status Alter(const SchemaChange& change) {
    HG_ASSIGN_OR_RETURN(const auto snapshot, cluster_.TakeSnapshot(context_));
    HG_ASSIGN_OR_RETURN(
        const auto schema,
        cluster_.Alter(context_, change, {}, {snapshot->schema().epoch()}, snapshot->timestamp()));
    epoch_ = schema->epoch();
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

  Status Stage() {
    commit_bytes_ = 0;
    const WriteSet writes = WriteSet::Sequence(std::exchange(commits_, {}));
    if (writes.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(ReserveChosenUids(writes));
    if (!staged_) {
      HG_ASSIGN_OR_RETURN(staged_, cluster_.Stage(context_));
    }
    return staged_->Add(writes);
  }

  RequestContext& context_;
  Cluster& cluster_;
  Uid first_free_uid_ = 1;
  NodeId next_id_ = kFirstNodeId;
  Column names_;  // From `next_id_` on.
  SchemaChange declared_last_;
  uint64_t epoch_ = 0;
  Timestamp empty_at_ = 0;
  std::vector<WriteSet> commits_;
  size_t commit_bytes_ = 0;
  std::unique_ptr<StagedWrites> staged_;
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
    return OkStatus();
  }

  Status Add(std::string_view entries) override {
    return entries_.Add(entries, [this](const LogEntry& entry) { return Apply(entry); });
  }

  Status Commit() override {
    if (entries_.within_entry()) return DataLoss("the last entry is cut short");
    HG_RETURN_IF_ERROR(Prepare());
    for (auto& [number, space] : spaces_) HG_RETURN_IF_ERROR(space.Commit());
    // Last, so that whoever began a restore that fails can still log in.
    const auto users = catalog_.Schema(kPolicyNamespace);
    if (users->Types().empty()) return OkStatus();
    return SpaceRestore(contexts_[kPolicyNamespace], archive_.cluster()).Prepare(*users);
  }

 private:
  SpaceRestore& SpaceOf(Namespace space) {
    return spaces_.try_emplace(space, contexts_[space], archive_.cluster()).first->second;
  }

  Status Apply(const LogEntry& entry) {
    if (entry.type == LogEntry::Type::kCommit) {
      if (entry.space == kPolicyNamespace) return OkStatus();  // It has only a schema.
      HG_RETURN_IF_ERROR(Prepare());
      return SpaceOf(entry.space).AddCommit(entry.body);
    }
    if (prepared_) return InvalidArgument("the commits must follow all other entries");
    switch (entry.type) {
      case LogEntry::Type::kCatalog:
        return catalog_.Apply(catalog_.version(), entry.body);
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
    if (!honours_users_ && !catalog_.Schema(kPolicyNamespace)->Types().empty()) {
      return FailedPrecondition("the backup has users, so the server needs --access-key-file");
    }
    HG_RETURN_IF_ERROR(CheckEmpty());
    for (const Namespace space : catalog_.SchemaSpaces()) SpaceOf(space);
    spaces_.erase(kPolicyNamespace);
    for (auto& [number, space] : spaces_)
      HG_RETURN_IF_ERROR(space.Prepare(*catalog_.Schema(number)));
    return OkStatus();
  }

  RequestContext& context_;
  SpaceContexts contexts_;
  const Archive& archive_;
  const bool honours_users_;
  EntrySplitter entries_;
  Catalog catalog_;  // The backup's. Only its schemas count.
  std::map<Namespace, SpaceRestore> spaces_;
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
