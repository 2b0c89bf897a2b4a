#include "txn/holdings.h"

#include "txn/replica_state.h"

namespace hopgraph {
namespace {

std::string TabletKey(ReplicaKey kind, TabletId tablet) {
  std::string key = KeyOf(kind, tablet.space);
  PutBigEndian(key, tablet.predicate);
  return key;
}

std::string CopyKey(const TabletPiece& piece) {
  std::string key = TabletKey(ReplicaKey::kCopy, piece.tablet);
  PutBigEndian(key, piece.subjects.first);
  return key;
}

}  // namespace

Status Holdings::Load(const kv::Database& database) {
  const std::lock_guard lock(mutex_);
  const std::string untidy = KeyOf(ReplicaKey::kUntidy);
  HG_RETURN_IF_ERROR(database.Scan(untidy, [&](std::string_view key, std::string_view) {
    ByteReader in(key.substr(untidy.size()));
    untidy_.insert({static_cast<Namespace>(in.BigEndian()), in.BigEndian()});
    return OkStatus();
  }));
  const ServerId self = catalog_.FindServer(token_);
  if (self == 0 || catalog_.Servers().size() == 1) return OkStatus();
  for (const TabletPiece& piece : catalog_.AllPieces()) {
    if (piece.copy.to != self) continue;
    std::string value;
    HG_RETURN_IF_ERROR(database.Get(CopyKey(piece), value).status());
    ByteReader in(value);
    copies_[KeyOfPiece(piece)] = {piece, in.Varint(), in.Byte() != 0};
    if (!in.ok()) return DataLoss("the store has lost track of a copy that it was making");
  }
  return OkStatus();
}

Status Holdings::Note(const PieceChange& change, kv::Batch& batch) {
  const auto& [before, after] = change;
  const ServerId self = catalog_.FindServer(token_);
  if (self == 0 || before.holders == 0) return OkStatus();
  const bool holds = catalog_.IsMember(after.holders, self);
  bool has_all = catalog_.IsMember(before.holders, self);
  bool has_some = has_all;

  const std::lock_guard lock(mutex_);
  if (const auto copy = copies_.find(KeyOfPiece(after)); copy != copies_.end()) {
    if (after.copy.to == self && after.copy.began == before.copy.began) {
      copy->second.piece = after;
      return OkStatus();
    }
    has_all = copy->second.done;
    has_some = copy->second.started();
    copies_.erase(copy);
    batch.Delete(CopyKey(after));
  }
  if (holds && !has_all) {
    return DataLoss("the store lacks its copy of predicate {}", after.tablet.predicate);
  }
  if (!holds && has_some) {
    untidy_.insert(after.tablet);
    batch.Put(TabletKey(ReplicaKey::kUntidy, after.tablet), "");
  }
  if (after.copy.to == self) Save({after, after.subjects.first}, batch);
  return OkStatus();
}

void Holdings::Advance(const IncomingCopy& copy, NodeId last, kv::Batch& batch) {
  const std::lock_guard lock(mutex_);
  IncomingCopy advanced = copies_.at(KeyOfPiece(copy.piece));
  advanced.done = last == copy.piece.subjects.last;
  if (!advanced.done) advanced.next = last + 1;
  Save(advanced, batch);
}

void Holdings::Save(const IncomingCopy& copy, kv::Batch& batch) {
  copies_[KeyOfPiece(copy.piece)] = copy;
  std::string value;
  PutVarint(value, copy.next);
  value.push_back(copy.done ? 1 : 0);
  batch.Put(CopyKey(copy.piece), value);
}

void Holdings::MarkTidy(TabletId tablet, kv::Batch& batch) {
  const std::lock_guard lock(mutex_);
  untidy_.erase(tablet);
  batch.Delete(TabletKey(ReplicaKey::kUntidy, tablet));
}

SubjectRanges Holdings::SubjectsOf(TabletId tablet, Part part) const {
  const ServerId self = catalog_.FindServer(token_);
  SubjectRanges subjects;
  for (const TabletPiece& piece : catalog_.PiecesOf(tablet)) {
    if (catalog_.IsMember(piece.holders, self)) {
      subjects.Add(piece.subjects);
    } else if (self != 0 && piece.copy.to == self) {
      const std::lock_guard lock(mutex_);
      const auto found = copies_.find(KeyOfPiece(piece));
      const bool started = found != copies_.end() && found->second.started();
      if (!started && part != Part::kWanted) continue;
      const bool whole = part != Part::kCopied || found->second.done;
      subjects.Add(whole ? piece.subjects
                         : SubjectRange{piece.subjects.first, found->second.next - 1});
    }
  }
  return subjects;
}

std::vector<IncomingCopy> Holdings::Copies() const {
  const std::lock_guard lock(mutex_);
  std::vector<IncomingCopy> copies;
  copies.reserve(copies_.size());
  for (const auto& [key, copy] : copies_) copies.push_back(copy);
  return copies;
}

bool Holdings::MayAdvance(const IncomingCopy& copy) const {
  const std::lock_guard lock(mutex_);
  const auto found = copies_.find(KeyOfPiece(copy.piece));
  if (found == copies_.end()) return false;
  const IncomingCopy& now = found->second;
  return now.piece == copy.piece && now.next == copy.next && !now.done &&
         (now.started() || !untidy_.contains(copy.piece.tablet));
}

std::optional<TabletId> Holdings::FirstUntidy() const {
  const std::lock_guard lock(mutex_);
  return untidy_.empty() ? std::nullopt : std::optional(*untidy_.begin());
}

}  // namespace hopgraph
