// The sequencer's side of interactive transactions.
#include "txn/alteration.h"
#include "txn/sequencer.h"
#include "txn/write_check.h"

namespace hopgraph {

namespace {

Status RefuseWrites(TransactionId id) {
  return Aborted(
      "transaction {} can only read: it began read-only, or while the sequencer was away", id);
}

}  // namespace

SnapshotPoint Sequencer::Now(Namespace space) {
  const Progress now = replica_.progress();
  return {now.timestamp, now.id_limit(space), now.catalog_version, uids_.Count(space)};
}

StatusOr<SnapshotPoint> Sequencer::Begin(RequestContext& context) {
  while (true) {
    const Timestamp before = replica_.timestamp();
    if (const std::optional<TransactionId> id = transactions_.NewId()) {
      // The schema must be that of the snapshot, which it is unless a commit came in between.
      SnapshotPoint point = Now(context.space());
      if (point.timestamp != SnapshotOf(*id)) continue;
      point.transaction = *id;
      return point;
    }
    HG_RETURN_IF_ERROR(context.Check());
    HG_RETURN_IF_ERROR(Tick(before));
  }
}

bool Sequencer::IsSnapshotId(const RequestContext& context, TransactionId id) {
  if (SnapshotOf(id) > replica_.timestamp()) AwaitOverdue(context).IgnoreError();
  return id != 0 && OnlyReads(id) && SnapshotOf(id) <= replica_.timestamp();
}

StatusOr<SnapshotPoint> Sequencer::Resume(RequestContext& context, TransactionId id) {
  std::shared_ptr<const PendingWrites> writes;
  if (!IsSnapshotId(context, id)) {
    HG_ASSIGN_OR_RETURN(writes, transactions_.Writes(context.space(), id));
  }
  SnapshotPoint point = Now(context.space());
  // The newest schema would show the old hashes as ordinary values.
  if (SnapshotOf(id) < passwords_dropped_at_) {
    return Aborted("a password predicate was dropped after transaction {} began", id);
  }
  point.timestamp = SnapshotOf(id);
  point.transaction = id;
  point.writes = std::move(writes);
  return point;
}

Status Sequencer::AddWrites(RequestContext& context, TransactionId id, const WriteSet& writes,
                            uint64_t schema_epoch) {
  if (IsSnapshotId(context, id)) return writes.empty() ? OkStatus() : RefuseWrites(id);
  const auto add = [&]() -> Status {
    HG_RETURN_IF_ERROR(CheckSchema(context.space(), writes, schema_epoch));
    // The caller's text may be gone after this call, and decoding is what makes a deep copy.
    HG_ASSIGN_OR_RETURN(const std::string body, CheckAndEncode(writes));
    ByteReader in(body);
    HG_ASSIGN_OR_RETURN(WriteSet copy, DecodeWriteSet(in));
    return transactions_.Add(context.space(), id, std::move(copy), body.size(), schema_epoch);
  };
  Status status = add();
  if (!status.ok()) transactions_.Abort(context, id).IgnoreError();
  return status;
}

StatusOr<uint64_t> Sequencer::CommitTransaction(RequestContext& context, TransactionId id,
                                                const WriteSet& last, uint64_t schema_epoch) {
  if (IsSnapshotId(context, id)) return last.empty() ? StatusOr<uint64_t>(id) : RefuseWrites(id);
  HG_ASSIGN_OR_RETURN(TransactionTable::Claim claim, transactions_.BeginCommit(context, id));
  if (claim.committed) return *claim.committed;
  StatusOr<uint64_t> outcome = CommitPending(context, id, claim.pending, last, schema_epoch);
  transactions_.EndCommit(id, outcome);
  return outcome;
}

StatusOr<uint64_t> Sequencer::CommitPending(RequestContext& context, TransactionId id,
                                            const TransactionTable::Pending& pending,
                                            const WriteSet& last, uint64_t schema_epoch) {
  const bool has_earlier = pending.read || !pending.steps.empty();
  WriteSet merged;
  if (has_earlier) {
    HG_RETURN_IF_ERROR(CheckWellFormed(last));
    std::vector<WriteSet> steps;
    if (pending.read) pending.read->AppendSteps(steps);
    for (const auto& step : pending.steps) steps.push_back(*step);
    steps.push_back(last);
    merged = WriteSet::Sequence(std::move(steps));
  }
  const WriteSet& writes = has_earlier ? merged : last;
  if (writes.empty()) return id;  // It took effect at its snapshot.

  const Namespace space = context.space();
  HG_ASSIGN_OR_RETURN(const std::string body, CheckAndEncode(writes));
  const Footprint footprint = FootprintOf(space, writes, Footprint::Use::kRecordAndCheck);
  Timestamp at = 0;
  HG_RETURN_IF_ERROR(
      WriteThawed({&context, body.size()}, writes, [&](std::string& group) -> Status {
        HG_RETURN_IF_ERROR(CheckSchema(space, last, schema_epoch));
        for (const auto& [predicate, epoch] : pending.schema_epochs) {
          if (replica_.catalog().Schemas(space).ChangedAfter(predicate, epoch))
            return SchemaMoved();
        }
        if (history_.Conflicts(space, footprint, SnapshotOf(id))) {
          return Aborted("another transaction wrote the same data after this one began");
        }
        HG_ASSIGN_OR_RETURN(at, Record(space, footprint));
        if (body.size() >= kLargeCommitBytes) NoteLoad();
        AddPlacements(space, writes, group);
        EncodeEntry({LogEntry::Type::kCommit, space, id, at, body}, group);
        return OkStatus();
      }));
  return PublicTimestamp(at);
}

Status Sequencer::AbortTransaction(RequestContext& context, TransactionId id) {
  return IsSnapshotId(context, id) ? OkStatus() : transactions_.Abort(context, id);
}

}  // namespace hopgraph
