#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>

#include "catalog/schema_codec.h"

namespace hopgraph {
namespace {

// Stored on disk.
constexpr uint8_t kServerJoined = 1;
constexpr uint8_t kPiecePlaced = 2;
constexpr uint8_t kTabletFilled = 3;
constexpr uint8_t kTabletsEmptied = 4;
constexpr uint8_t kSchemaChanged = 5;
constexpr uint8_t kServerState = 6;

}  // namespace

void EncodeServerJoined(const ServerRecord& server, std::string& changes) {
  changes.push_back(kServerJoined);
  PutBigEndian(changes, server.token);
  PutSized(changes, server.address);
  PutSized(changes, server.zone);
  PutVarint(changes, server.replicas);
}

void EncodeServerState(ServerId server, ServerState state, std::string& changes) {
  changes.push_back(kServerState);
  PutVarint(changes, server);
  changes.push_back(static_cast<char>(state));
}

void EncodePiecePlaced(const PiecePlacement& placement, std::string& changes) {
  changes.push_back(kPiecePlaced);
  PutVarint(changes, placement.tablet.space);
  PutVarint(changes, placement.tablet.predicate);
  PutVarint(changes, placement.first);
  PutVarint(changes, placement.since);
  PutVarint(changes, placement.holders.size());
  for (const ServerId holder : placement.holders) PutVarint(changes, holder);
  PutVarint(changes, placement.copy.to);
  PutVarint(changes, placement.copy.replaces);
  PutVarint(changes, placement.copy.began);
}

void EncodeTabletFilled(Namespace space, NodeId predicate, bool filled, std::string& changes) {
  changes.push_back(kTabletFilled);
  PutVarint(changes, space);
  PutVarint(changes, predicate);
  changes.push_back(filled ? 1 : 0);
}

void EncodeTabletsEmptied(Namespace space, std::string& changes) {
  changes.push_back(kTabletsEmptied);
  PutVarint(changes, space);
}

void EncodeSchemaChanged(Namespace space, const SchemaChange& change, std::string& changes) {
  changes.push_back(kSchemaChanged);
  PutVarint(changes, space);
  EncodeSchemaChange(change, changes);
}

Catalog::Version Catalog::version() const {
  const std::shared_lock lock(mutex_);
  return changes_.size();
}

Status Catalog::Apply(Version from, std::string_view changes, std::vector<PieceChange>* moved) {
  const std::lock_guard lock(mutex_);
  if (from > changes_.size()) return DataLoss("the catalog lacks the changes before {}", from);
  const Version end = from + changes.size();
  if (end <= changes_.size()) return OkStatus();
  ByteReader in(changes.substr(changes_.size() - from));
  while (!in.rest().empty()) {
    const std::string_view before = in.rest();
    if (!ApplyOne(in, end, moved))
      return DataLoss("catalog change {} is not valid", changes_.size());
    changes_.append(before.substr(0, before.size() - in.rest().size()));
  }
  return OkStatus();
}

bool Catalog::ApplyOne(ByteReader& in, Version end, std::vector<PieceChange>* moved) {
  const uint8_t type = in.Byte();
  if (type == kServerJoined || type == kServerState) return ApplyServerChange(type, in);
  const auto space = static_cast<Namespace>(in.Varint());
  switch (type) {
    case kPiecePlaced:
      return ApplyPlacement(space, in, end, moved);
    case kTabletFilled: {
      const TabletId tablet{space, in.Varint()};
      if (placement_.PiecesOf(tablet, {}).empty()) return false;
      if (in.Byte() != 0) {
        filled_.insert(tablet);
      } else {
        filled_.erase(tablet);
      }
      return in.ok();
    }
    case kTabletsEmptied:
      absl::erase_if(filled_, [&](TabletId tablet) { return tablet.space == space; });
      return in.ok();
    case kSchemaChanged: {
      SchemaChange change = DecodeSchemaChange(in);
      if (in.ok()) schemas_[space].Apply(end - in.rest().size(), std::move(change));
      return in.ok();
    }
    default:
      return false;
  }
}

bool Catalog::ApplyServerChange(uint8_t type, ByteReader& in) {
  if (type == kServerJoined) {
    ServerRecord record{in.BigEndian(), std::string(in.Sized()), std::string(in.Sized()),
                        static_cast<uint32_t>(in.Varint())};
    if (!in.ok()) return false;
    ServerId id = FindServerLocked(record.token);
    if (id == 0) {
      id = static_cast<ServerId>(servers_.size() + 1);
      servers_.push_back({id});
    }
    servers_[id - 1].record = std::move(record);
  } else {
    const uint64_t id = in.Varint();
    const auto state = static_cast<ServerState>(in.Byte());
    if (!in.ok() || id == 0 || id > servers_.size() || state > ServerState::kDropped) return false;
    servers_[id - 1].state = state;
  }
  replicas_ = 1;
  for (const CatalogServer& server : servers_) {
    if (server.state == ServerState::kDropped) continue;
    replicas_ = std::max(replicas_, server.record.replicas);
  }
  return true;
}

bool Catalog::ApplyPlacement(Namespace space, ByteReader& in, Version end,
                             std::vector<PieceChange>* moved) {
  PiecePlacement placement{{space, in.Varint()}, in.Varint(), in.Varint()};
  const auto server = [&] {
    const uint64_t id = in.Varint();
    if (id > servers_.size()) in.Fail();
    return static_cast<ServerId>(id);
  };
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    placement.holders.push_back(server());
  }
  placement.copy = {server(), server(), in.Varint()};
  const bool is_new = placement_.PiecesOf(placement.tablet, {}).empty();
  if (!in.ok() || placement.holders.empty() || std::ranges::count(placement.holders, 0) != 0 ||
      is_new != (placement.since == 0) || (is_new && placement.first != 0)) {
    return false;
  }
  const PieceChange change = placement_.Apply(end - in.rest().size(), placement);
  if (is_new) filled_.insert(placement.tablet);
  if (moved != nullptr) moved->push_back(change);
  if (placement.tablet.predicate < kFirstNodeId) return true;
  for (const ServerId id : placement.holders) ++servers_[id - 1].pieces;
  if (change.before.subjects.first == placement.first) {
    for (const ServerId id : placement_.Members(change.before.holders)) --servers_[id - 1].pieces;
  }
  return true;
}

std::string Catalog::Changes(Version from, Version to) const {
  const std::shared_lock lock(mutex_);
  return from < to ? changes_.substr(from, to - from) : std::string();
}

ServerId Catalog::FindServer(uint64_t token) const {
  const std::shared_lock lock(mutex_);
  return FindServerLocked(token);
}

ServerId Catalog::FindServerLocked(uint64_t token) const {
  for (const CatalogServer& server : servers_) {
    if (server.record.token == token) return server.id;
  }
  return 0;
}

ServerRecord Catalog::Server(ServerId id) const {
  const std::shared_lock lock(mutex_);
  HG_CHECK(id != 0 && id <= servers_.size());
  return servers_[id - 1].record;
}

std::vector<CatalogServer> Catalog::Servers() const {
  const std::shared_lock lock(mutex_);
  return servers_;
}

uint32_t Catalog::replicas() const {
  const std::shared_lock lock(mutex_);
  return replicas_;
}

TabletPieces Catalog::PiecesOf(TabletId tablet, PlacementPoint at) const {
  const std::shared_lock lock(mutex_);
  return placement_.PiecesOf(tablet, at);
}

std::vector<TabletPiece> Catalog::AllPieces(PlacementPoint at) const {
  const std::shared_lock lock(mutex_);
  return placement_.AllPieces(at);
}

std::vector<ReplicaSet> Catalog::ReplicaSets(Namespace space, PlacementPoint at) const {
  const std::shared_lock lock(mutex_);
  return placement_.ReplicaSets(space, at);
}

ServerList Catalog::Members(ReplicaSet set) const {
  const std::shared_lock lock(mutex_);
  return placement_.Members(set);
}

bool Catalog::IsMember(ReplicaSet set, ServerId server) const {
  return set == server ? set != 0 : std::ranges::binary_search(Members(set), server);
}

SubjectRanges Catalog::SubjectsOf(TabletId tablet, ReplicaSet set, PlacementPoint at) const {
  SubjectRanges subjects;
  for (const TabletPiece& piece : PiecesOf(tablet, at)) {
    if (piece.holders == set) subjects.Add(piece.subjects);
  }
  return subjects;
}

std::vector<NodeId> Catalog::Tablets(Namespace space, ServerId server) const {
  std::vector<NodeId> predicates;
  for (const TabletPiece& piece : AllPieces()) {
    const NodeId predicate = piece.tablet.predicate;
    if (piece.tablet.space != space || predicate == kDictionary) continue;
    if (!predicates.empty() && predicates.back() == predicate) continue;
    if (IsMember(piece.holders, server)) predicates.push_back(predicate);
  }
  return predicates;
}

bool Catalog::MayHaveValues(Namespace space, NodeId predicate) const {
  const std::shared_lock lock(mutex_);
  return filled_.contains(TabletId{space, predicate});
}

const SchemaHistory& Catalog::Schemas(Namespace space) const {
  const std::shared_lock lock(mutex_);
  const auto found = schemas_.find(space);
  return found == schemas_.end() ? no_schemas_ : found->second;
}

std::vector<Namespace> Catalog::SchemaSpaces() const {
  const std::shared_lock lock(mutex_);
  std::vector<Namespace> spaces;
  spaces.reserve(schemas_.size());
  for (const auto& [space, history] : schemas_) spaces.push_back(space);
  return spaces;
}

}  // namespace hopgraph
