#include "txn/replica.h"

#include <utility>

#include "term/column_codec.h"
#include "txn/alteration.h"

namespace hopgraph {
namespace {

// Outcomes overwrite one another in a fixed number of slots, so nothing has to delete them.
std::string OutcomeKey(TransactionId id) {
  constexpr uint64_t kSlots = 1 << 20;
  return KeyOf(ReplicaKey::kOutcome, MixBits(id) % kSlots);
}

}  // namespace

StatusOr<std::unique_ptr<Replica>> Replica::Open(kv::Database& database, uint64_t token,
                                                 MemoryBudget& budget) {
  std::unique_ptr<Replica> replica(new Replica(database, token, budget));
  HG_RETURN_IF_ERROR(replica->Load());
  HG_ASSIGN_OR_RETURN(replica->dictionary_, Dictionary::Open(database, budget));
  HG_ASSIGN_OR_RETURN(replica->store_, Store::Open(database, budget));
  replica->store_->Expire(replica->progress().horizon);
  HG_RETURN_IF_ERROR(replica->StartSeededIndexes());
  return replica;
}

// An offline load leaves a schema whose indexes the store has not heard of.
Status Replica::StartSeededIndexes() {
  const std::vector<NodeId> building = catalog_.Schemas(kDefaultNamespace).Building();
  if (building.empty()) return OkStatus();
  for (const NodeId predicate : building) {
    HG_RETURN_IF_ERROR(SetIndexes(kDefaultNamespace, timestamp(), predicate));
  }
  kv::Batch nothing;
  return store_->Write(nothing);
}

Status Replica::SetIndexes(Namespace space, Timestamp at, NodeId predicate) {
  if (holdings_.SubjectsOf({space, predicate}, Holdings::Part::kWanted).empty()) return OkStatus();
  return store_->SetIndexes(space, at, predicate,
                            TokenIndexesOf(catalog_.Schema(space)->Find(predicate)));
}

std::vector<IndexBuild> Replica::IndexBuilds(Namespace space) const {
  std::vector<IndexBuild> builds = store_->IndexBuilds();
  std::erase_if(builds, [&](const IndexBuild& build) { return build.space != space; });
  return builds;
}

Status Replica::Load() {
  std::string value;
  HG_ASSIGN_OR_RETURN(const bool found, database_.Get(KeyOf(ReplicaKey::kProgress), value));
  if (!found) return OkStatus();
  HG_RETURN_IF_ERROR(
      database_.Scan(KeyOf(ReplicaKey::kCatalog), [&](std::string_view, std::string_view changes) {
        return catalog_.Apply(catalog_.version(), changes);
      }));
  ByteReader in(value);
  Progress progress = DecodeProgress(in);
  if (!in.ok() || progress.catalog_version != catalog_.version()) {
    return DataLoss("the store's catalog does not match its applied position");
  }
  Publish(std::move(progress));
  return holdings_.Load(database_);
}

Status Replica::Apply(const LogPosition& end, std::string_view group) {
  const std::lock_guard lock(applying_);
  HG_RETURN_IF_ERROR(health());
  Progress next = progress();
  next.position = end;
  next.ends_load = false;
  if (const Status status = ApplyGroup(group, next); !status.ok()) {
    return Fail(WithContext(status, fmt::format("cannot apply record {} of the log", end.index)));
  }
  Publish(std::move(next));
  return OkStatus();
}

Status Replica::Fail(const Status& status) {
  const std::lock_guard lock(mutex_);
  health_.Update(status);
  advanced_.notify_all();
  return health_;
}

Status Replica::ApplyGroup(std::string_view group, Progress& next) {
  kv::Batch batch;
  for (ByteReader in(group); !in.rest().empty();) {
    const LogEntry entry = DecodeEntry(in);
    if (!in.ok()) return DataLoss("an entry is cut short");
    HG_RETURN_IF_ERROR(ApplyEntry(entry, next, batch));
  }
  HG_RETURN_IF_ERROR(change_history_.Keep(progress(), next, group, batch));
  batch.Put(KeyOf(ReplicaKey::kProgress), EncodeProgress(next));
  HG_RETURN_IF_ERROR(store_->Write(batch));
  if (!std::exchange(ingested_, false)) return OkStatus();
  HG_RETURN_IF_ERROR(database_.Sync());  // Until then, a replay needs the files.
  return incoming_tables_.Discard();
}

Status Replica::ApplyEntry(const LogEntry& entry, Progress& next, kv::Batch& batch) {
  switch (entry.type) {
    case LogEntry::Type::kFence:
      fenced_at_ = next.timestamp;
      HG_RETURN_IF_ERROR(incoming_tables_.Discard());
      return kv::DeleteKeys(database_, KeyOf(ReplicaKey::kStagePart), batch);
    case LogEntry::Type::kCatalog:
      return ChangeCatalog(entry, next, batch);
    case LogEntry::Type::kBind:
      return BindNames(entry, next, batch);
    case LogEntry::Type::kCommit:
      next.timestamp = entry.number;
      next.ends_load |= entry.body.size() >= kLargeCommitBytes;
      if (entry.stage != 0) {
        std::string outcome;
        PutVarint(outcome, entry.stage);
        PutVarint(outcome, entry.number);
        batch.Put(OutcomeKey(entry.stage), outcome);
      }
      return ApplyWrites(entry, entry.body);
    case LogEntry::Type::kTick:
      next.timestamp = entry.number;
      return OkStatus();
    case LogEntry::Type::kLeaseUids: {
      ByteReader in(entry.body);
      next.Edit(entry.space).uids = DecodeUidState(in);
      return in.ok() ? OkStatus() : DataLoss("a lease of uids is cut short");
    }
    case LogEntry::Type::kSetIndexes:
      for (const NodeId predicate : DecodePredicates(entry.body)) {
        HG_RETURN_IF_ERROR(SetIndexes(entry.space, entry.number, predicate));
      }
      return OkStatus();
    case LogEntry::Type::kStagePart:
      return KeepPart(entry, batch);
    case LogEntry::Type::kCommitStaged:
      next.timestamp = entry.number;
      next.ends_load = true;
      return CommitStaged(entry, batch);
    case LogEntry::Type::kDiscardStaged:
      if (incoming_tables_.Expects(entry.stage)) HG_RETURN_IF_ERROR(incoming_tables_.Discard());
      return kv::DeleteKeys(database_, KeyOf(ReplicaKey::kStagePart, entry.stage), batch);
    case LogEntry::Type::kFreeze:
      next.timestamp = entry.number;
      return ExpectTables(entry);
    case LogEntry::Type::kIngest:
      return IngestTables(entry);
    case LogEntry::Type::kHorizon:
      next.horizon = entry.number;
      store_->Expire(next.horizon);
      return OkStatus();
  }
  return FailedPrecondition("entries of type {} need a newer release of hopgraph",
                            static_cast<int>(entry.type));
}

Status Replica::ChangeCatalog(const LogEntry& entry, Progress& next, kv::Batch& batch) {
  batch.Put(KeyOf(ReplicaKey::kCatalog, next.catalog_version), entry.body);
  std::vector<PieceChange> moved;
  HG_RETURN_IF_ERROR(catalog_.Apply(next.catalog_version, entry.body, &moved));
  next.catalog_version += entry.body.size();
  const ServerId self = id();
  for (const PieceChange& change : moved) {
    const auto [space, predicate] = change.after.tablet;
    if (predicate == kDictionary && catalog_.IsMember(change.before.holders, self) &&
        !catalog_.IsMember(change.after.holders, self)) {
      ++dictionary_losses_;
    }
    HG_RETURN_IF_ERROR(holdings_.Note(change, batch));
    if (self != 0 && change.after.copy.to == self) {
      HG_RETURN_IF_ERROR(SetIndexes(space, next.timestamp, predicate));
    }
  }
  return OkStatus();
}

Status Replica::BindNames(const LogEntry& entry, Progress& next, kv::Batch& batch) {
  ByteReader in(entry.body);
  HG_ASSIGN_OR_RETURN(const Column names, DecodeColumn(in));
  next.Edit(entry.space).id_limit = entry.number + names.size();
  NoteInJournal(entry.space, entry.number, names);
  return BindWithin(holdings_.SubjectsOf({entry.space, kDictionary}, Holdings::Part::kCopied),
                    entry.space, entry.number, names, batch);
}

Status Replica::BindWithin(const SubjectRanges& ids, Namespace space, NodeId first,
                           const Column& names, kv::Batch& batch) {
  if (names.empty()) return OkStatus();
  if (ids.all()) return dictionary_->Bind(space, first, names, batch);
  for (const SubjectRange& range : ids) {
    const NodeId low = std::max(first, range.first);
    const NodeId high = std::min(first + names.size() - 1, range.last);
    if (low > high) continue;
    HG_RETURN_IF_ERROR(
        dictionary_->Bind(space, low, names.Slice(low - first, high - first + 1), batch));
  }
  return OkStatus();
}

Status Replica::KeepPart(const LogEntry& entry, kv::Batch& batch) {
  std::string key = KeyOf(ReplicaKey::kStagePart, entry.stage);
  PutBigEndian(key, entry.number);
  if (catalog_.Servers().size() == 1 && id() == kFirstServer) {
    batch.Put(key, entry.body);  // The only server owns all of it.
    return OkStatus();
  }
  ByteReader in(entry.body);
  HG_ASSIGN_OR_RETURN(WriteSet writes, DecodeWriteSet(in));
  KeepOwn(entry.space, Holdings::Part::kWanted, writes);
  if (writes.empty()) return OkStatus();
  std::string own;
  EncodeWriteSet(writes, own);
  batch.Put(key, own);
  return OkStatus();
}

// No other commit shares the group. Each part is deleted as it is applied, and the position moves
// only with `batch`, so a replay goes on with the parts that are left.
Status Replica::CommitStaged(const LogEntry& entry, kv::Batch& batch) {
  const std::string begun_key = KeyOf(ReplicaKey::kBegun);
  std::string nothing;
  HG_ASSIGN_OR_RETURN(const bool begun, database_.Get(begun_key, nothing));
  if (!begun) {
    // A server that started from a checkpoint lacks the parts before it. None of those wrote to its
    // tablets, but they may have cleared them; and to clear first what a part clears changes
    // nothing.
    HG_RETURN_IF_ERROR(ApplyWrites(entry, entry.body));
    kv::Batch first;
    first.Put(begun_key, "");
    HG_RETURN_IF_ERROR(store_->Write(first));
  }
  batch.Delete(begun_key);
  return database_.Scan(KeyOf(ReplicaKey::kStagePart, entry.stage),
                        [&](std::string_view key, std::string_view part) {
                          HG_RETURN_IF_ERROR(ApplyWrites(entry, part));
                          kv::Batch applied;
                          applied.Delete(key);
                          return store_->Write(applied);
                        });
}

std::vector<NodeId> Replica::OwnPredicates(const LogEntry& entry) const {
  std::vector<NodeId> predicates = DecodePredicates(entry.body);
  std::erase_if(predicates, [&](NodeId predicate) {
    return holdings_.SubjectsOf({entry.space, predicate}, Holdings::Part::kCopied).empty();
  });
  return predicates;
}

Status Replica::ExpectTables(const LogEntry& entry) {
  HG_RETURN_IF_ERROR(incoming_tables_.Discard());
  return OwnPredicates(entry).empty() ? OkStatus() : incoming_tables_.Expect(entry.stage);
}

Status Replica::IngestTables(const LogEntry& entry) {
  const std::vector<NodeId> predicates = OwnPredicates(entry);
  if (predicates.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const std::vector<BuiltTable> tables, incoming_tables_.Link(entry.stage));
  HG_RETURN_IF_ERROR(store_->Ingest(entry.space, entry.number, tables));
  ingested_ = true;
  // Their token indexes were complete, being empty, and are now built anew.
  for (const NodeId predicate : predicates) {
    HG_RETURN_IF_ERROR(store_->SetIndexes(entry.space, entry.number, predicate, {}));
    HG_RETURN_IF_ERROR(SetIndexes(entry.space, entry.number, predicate));
  }
  return OkStatus();
}

Status Replica::ApplyWrites(const LogEntry& commit, std::string_view encoded) {
  ByteReader in(encoded);
  HG_ASSIGN_OR_RETURN(WriteSet writes, DecodeWriteSet(in));
  NoteInJournal(commit.space, writes);
  KeepOwn(commit.space, Holdings::Part::kCopied, writes);
  return writes.empty() ? OkStatus() : store_->Apply(commit.space, commit.number, writes);
}

void Replica::KeepOwn(Namespace space, Holdings::Part part, WriteSet& writes) const {
  for (auto tablet = writes.tablets.begin(); tablet != writes.tablets.end();) {
    const SubjectRanges subjects = holdings_.SubjectsOf({space, tablet->first}, part);
    if (!subjects.empty()) KeepSubjects(subjects, tablet->second);
    const bool other = subjects.empty() || tablet->second.empty();
    tablet = other ? writes.tablets.erase(tablet) : std::next(tablet);
  }
}

void Replica::Publish(Progress progress) {
  const std::lock_guard lock(mutex_);
  progress_ = std::move(progress);
  advanced_.notify_all();
}

Status Replica::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

Progress Replica::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

Timestamp Replica::timestamp() const {
  const std::lock_guard lock(mutex_);
  return progress_.timestamp;
}

StatusOr<Timestamp> Replica::CommitOf(TransactionId id) const {
  std::string value;
  HG_RETURN_IF_ERROR(database_.Get(OutcomeKey(id), value).status());
  ByteReader in(value);  // An empty slot reads as zeros.
  const TransactionId holder = in.Varint();
  const Timestamp at = in.Varint();
  if (holder == id) return at;
  // Its commit would have come after its snapshot, and replaced anything older.
  if (std::max(at, progress().restored_at) <= SnapshotOf(id)) return 0;
  return NotFound("a later transaction has taken the place of its outcome");
}

Status Replica::Await(const RequestContext& context, Timestamp timestamp, NodeId id_limit,
                      Catalog::Version catalog_version) const {
  std::unique_lock lock(mutex_);
  const auto reached = [&] {
    return progress_.timestamp >= timestamp && progress_.id_limit(context.space()) >= id_limit &&
           progress_.catalog_version >= catalog_version;
  };
  while (!reached()) {
    HG_RETURN_IF_ERROR(health_);
    HG_RETURN_IF_ERROR(WithContext(context.Check(), "while a storage node caught up with the log"));
    advanced_.wait_until(lock, context.stop_token(), context.deadline(),
                         [&] { return reached() || !health_.ok(); });
  }
  return OkStatus();
}

StatusOr<LogPosition> Replica::Sync() {
  const LogPosition position = progress().position;
  HG_RETURN_IF_ERROR(database_.Sync());
  return position;
}

std::string Replica::Checkpoint(const Progress& at) const {
  // Nodes store their checkpoints piece by piece under the same keys, so all must agree.
  Progress common = at;
  common.restored_at = 0;
  return EncodeProgress(common) + catalog_.Changes(0, at.catalog_version);
}

Status Replica::Restore(std::string_view checkpoint) {
  ByteReader in(checkpoint);
  Progress restored = DecodeProgress(in);
  restored.restored_at = restored.timestamp;
  if (!in.ok() || restored.catalog_version != in.rest().size()) {
    return DataLoss("the log's checkpoint is damaged");
  }
  kv::Batch batch;
  PutCheckpoint(restored, in.rest(), batch);
  HG_RETURN_IF_ERROR(store_->Write(batch));
  store_->Expire(restored.horizon);
  return Load();
}

}  // namespace hopgraph
