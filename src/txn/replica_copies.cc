// How a replica gains and loses pieces.
//
// A copy advances through its subjects. A chunk is fetched as it was at the replica's own position;
// the log's writes since then are laid over it, and from then on the log keeps it up. So a copy
// needs no old snapshot, holds back no commit, and goes on from where it was after a crash.

#include <algorithm>
#include <utility>

#include "dictionary/name_pages.h"
#include "txn/replica.h"

namespace hopgraph {

Status Replica::CopyChunk(const IncomingCopy& copy, ChunkSource source) {
  const SubjectRange rest{copy.next, copy.piece.subjects.last};
  std::unique_lock lock(applying_);
  if (!holdings_.MayAdvance(copy)) return Unavailable("the copy has changed");
  journal_ = {copy.piece.tablet, rest};
  const Progress at = progress();
  lock.unlock();

  StatusOr<PieceChunk> chunk = source(copy.piece, rest, at);

  lock.lock();
  std::optional<Journal> journal = std::exchange(journal_, std::nullopt);
  HG_RETURN_IF_ERROR(chunk.status());
  HG_RETURN_IF_ERROR(health());
  if (!rest.Contains(chunk->last)) return Internal("a chunk lies outside of its piece");
  if (!holdings_.MayAdvance(copy)) return Unavailable("the copy has changed");
  if (!journal) return Unavailable("too much was written while a chunk was on its way");
  const Status status = AddChunk(copy, *std::move(chunk), *std::move(journal));
  return status.ok() ? status : Fail(WithContext(status, "cannot store a copy of a piece"));
}

Status Replica::AddChunk(const IncomingCopy& copy, PieceChunk chunk, Journal journal) {
  const auto [space, predicate] = copy.piece.tablet;
  const SubjectRanges subjects({copy.next, chunk.last});
  kv::Batch batch;
  if (predicate == kDictionary) {
    HG_RETURN_IF_ERROR(
        BindWithin(subjects, space, std::max(copy.next, kFirstNodeId), chunk.names, batch));
    for (const auto& [first, names] : journal.binds) {
      HG_RETURN_IF_ERROR(BindWithin(subjects, space, first, names, batch));
    }
  } else {
    std::vector<WriteSet>& steps = journal.commits;
    steps.emplace(steps.begin())->tablets[predicate] = std::move(chunk.statements);
    TabletWrites all = std::move(WriteSet::Sequence(std::move(steps)).tablets[predicate]);
    // The store has nothing of these subjects, so only what is left of the insertions matters.
    WriteSet writes;
    TabletWrites& left = writes.tablets[predicate];
    left = {.inserted = std::move(all.inserted), .facets = std::move(all.facets)};
    KeepSubjects(subjects, left);
    if (!left.empty()) HG_RETURN_IF_ERROR(store_->Apply(space, timestamp(), writes));
  }
  holdings_.Advance(copy, chunk.last, batch);
  return store_->Write(batch);
}

void Replica::NoteInJournal(Namespace space, const WriteSet& writes) {
  if (!journal_ || journal_->tablet.space != space) return;
  WriteSet noted{writes.clear_default_graph, writes.clear_named_graphs, writes.clear_registry};
  if (const auto found = writes.tablets.find(journal_->tablet.predicate);
      found != writes.tablets.end()) {
    KeepSubjects(SubjectRanges(journal_->subjects), noted.tablets.insert(*found).first->second);
  }
  if (noted.empty()) return;
  // Encoding counts the text, and decoding lets go of that of the other tablets.
  std::string encoded;
  EncodeWriteSet(noted, encoded);
  ByteReader in(encoded);
  StatusOr<WriteSet> own = DecodeWriteSet(in);
  HG_CHECK(own.ok());
  const size_t bytes = encoded.size() + own->bytes();
  journal_->commits.push_back(*std::move(own));
  ChargeJournal(bytes);
}

void Replica::NoteInJournal(Namespace space, NodeId first, const Column& names) {
  if (!journal_ || journal_->tablet != TabletId{space, kDictionary}) return;
  journal_->binds.emplace_back(first, names);
  ChargeJournal(names.bytes());
}

void Replica::ChargeJournal(size_t bytes) {
  constexpr size_t kBudgetShare = 16;
  if ((journal_->bytes += bytes) > budget_.limit() / kBudgetShare) journal_.reset();
}

Status Replica::SyncCopies() {
  {
    const std::lock_guard lock(applying_);  // A chunk shows just before it is written.
    HG_RETURN_IF_ERROR(health());
  }
  return database_.Sync();
}

Status Replica::WriteAside(absl::FunctionRef<Status(Timestamp, kv::Batch&)> stage) {
  const std::lock_guard lock(applying_);
  HG_RETURN_IF_ERROR(health());
  kv::Batch batch;
  Status status = stage(timestamp(), batch);
  if (status.ok()) status = store_->Write(batch);
  return status.ok() ? status : Fail(WithContext(status, "cannot erase a piece that has moved"));
}

// Only CopyChunk makes a subject this server's, so what is spare stays spare while this runs.
Status Replica::Tidy(TabletId tablet, const std::stop_token& stop) {
  const auto spare_now = [&] {
    return holdings_.SubjectsOf(tablet, Holdings::Part::kStarted).Complement();
  };
  // The lock makes sure that the piece was given up at or before timestamp().
  std::unique_lock lock(applying_);
  const SubjectRanges spare = spare_now();
  lock.unlock();

  const bool clears = spare.all() && tablet.predicate != kDictionary;
  for (const SubjectRange& range : spare) {
    if (clears) break;
    HG_RETURN_IF_ERROR(tablet.predicate == kDictionary ? EraseNames(tablet.space, range, stop)
                                                       : EraseStatements(tablet, range, stop));
  }
  if (stop.stop_requested()) return OkStatus();
  return WriteAside([&](Timestamp at, kv::Batch& batch) -> Status {
    if (clears) HG_RETURN_IF_ERROR(store_->Clear(tablet.space, at, tablet.predicate));
    if (clears && holdings_.SubjectsOf(tablet, Holdings::Part::kWanted).empty()) {
      HG_RETURN_IF_ERROR(store_->SetIndexes(tablet.space, at, tablet.predicate, {}));
    }
    if (spare_now() == spare) holdings_.MarkTidy(tablet, batch);
    return OkStatus();
  });
}

Status Replica::EraseStatements(TabletId tablet, SubjectRange subjects,
                                const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    HG_ASSIGN_OR_RETURN(
        PieceChunk chunk,
        ReadStatementChunk(*store_->View(tablet.space, timestamp()), tablet.predicate, subjects));
    if (!chunk.statements.empty()) {
      WriteSet writes;
      writes.tablets[tablet.predicate].erased = std::move(chunk.statements.inserted);
      HG_RETURN_IF_ERROR(WriteAside(
          [&](Timestamp at, kv::Batch&) { return store_->Apply(tablet.space, at, writes); }));
    }
    if (chunk.last == subjects.last) break;
    subjects.first = chunk.last + 1;
  }
  return OkStatus();
}

// The dictionary's pieces start at the start of a page.
Status Replica::EraseNames(Namespace space, SubjectRange ids, const std::stop_token& stop) {
  const NodeId last = std::min(ids.last, progress().id_limit(space));
  for (NodeId id = ids.first; id <= last && !stop.stop_requested(); id += kIdsPerPage) {
    HG_RETURN_IF_ERROR(WriteAside(
        [&](Timestamp, kv::Batch& batch) { return dictionary_->ErasePage(space, id, batch); }));
  }
  return OkStatus();
}

}  // namespace hopgraph
