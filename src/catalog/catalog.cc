#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>

#include "catalog/schema_codec.h"

namespace hopgraph {
namespace {

// Stored on disk.
constexpr uint8_t kServerJoined = 1;
constexpr uint8_t kTabletPlaced = 2;
constexpr uint8_t kTabletFilled = 3;
constexpr uint8_t kTabletsEmptied = 4;
constexpr uint8_t kSchemaChanged = 5;

}  // namespace

void EncodeServerJoined(const ServerRecord& server, std::string& changes) {
  changes.push_back(kServerJoined);
  PutBigEndian(changes, server.token);
  PutSized(changes, server.address);
}

void EncodeTabletPlaced(Namespace space, NodeId predicate, ServerId server, std::string& changes) {
  changes.push_back(kTabletPlaced);
  PutVarint(changes, space);
  PutVarint(changes, predicate);
  PutVarint(changes, 0);  // The first subject of the tablet's range, which covers them all.
  PutVarint(changes, server);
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

Status Catalog::Apply(Version from, std::string_view changes) {
  const std::lock_guard lock(mutex_);
  if (from > changes_.size()) return DataLoss("the catalog lacks the changes before {}", from);
  const Version end = from + changes.size();
  if (end <= changes_.size()) return OkStatus();
  ByteReader in(changes.substr(changes_.size() - from));
  while (!in.rest().empty()) {
    const std::string_view before = in.rest();
    if (!ApplyOne(in, end)) return DataLoss("catalog change {} is not valid", changes_.size());
    changes_.append(before.substr(0, before.size() - in.rest().size()));
  }
  return OkStatus();
}

bool Catalog::ApplyOne(ByteReader& in, Version end) {
  const uint8_t type = in.Byte();
  if (type == kServerJoined) {
    ServerRecord record{in.BigEndian(), std::string(in.Sized())};
    if (!in.ok()) return false;
    const ServerId known = FindServerLocked(record.token);
    (known == 0 ? members_.emplace_back() : members_[known - 1]).record = std::move(record);
    return true;
  }
  const auto space = static_cast<Namespace>(in.Varint());
  switch (type) {
    case kTabletPlaced:
      return ApplyPlacement(space, in, end);
    case kTabletFilled: {
      const auto found = placements_.find(std::pair(space, in.Varint()));
      if (found == placements_.end()) return false;
      found->second.filled = in.Byte() != 0;
      return in.ok();
    }
    case kTabletsEmptied:
      for (auto& [tablet, placement] : placements_) placement.filled &= tablet.first != space;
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

bool Catalog::ApplyPlacement(Namespace space, ByteReader& in, Version end) {
  const NodeId predicate = in.Varint();
  const NodeId first_subject = in.Varint();
  const uint64_t server = in.Varint();
  if (!in.ok() || first_subject != 0) return false;
  if (server == 0 || server > members_.size()) return false;
  const Placement placement{static_cast<ServerId>(server), end - in.rest().size()};
  if (!placements_.try_emplace({space, predicate}, placement).second) return false;
  Member& member = members_[server - 1];
  member.holds_since.try_emplace(space, placement.since);
  if (predicate >= kFirstNodeId) ++member.tablets;
  return true;
}

std::string Catalog::Changes(Version from, Version to) const {
  const std::shared_lock lock(mutex_);
  return from < to ? changes_.substr(from, to - from) : std::string();
}

ServerId Catalog::Owner(Namespace space, NodeId predicate, Version at) const {
  const std::shared_lock lock(mutex_);
  const auto found = placements_.find(std::pair(space, predicate));
  return found != placements_.end() && found->second.since <= at ? found->second.server : 0;
}

ServerId Catalog::FindServer(uint64_t token) const {
  const std::shared_lock lock(mutex_);
  return FindServerLocked(token);
}

ServerId Catalog::FindServerLocked(uint64_t token) const {
  for (ServerId id = 1; id <= members_.size(); ++id) {
    if (members_[id - 1].record.token == token) return id;
  }
  return 0;
}

ServerRecord Catalog::Server(ServerId id) const {
  const std::shared_lock lock(mutex_);
  HG_CHECK(id != 0 && id <= members_.size());
  return members_[id - 1].record;
}

std::vector<size_t> Catalog::TabletCounts() const {
  const std::shared_lock lock(mutex_);
  std::vector<size_t> counts;
  counts.reserve(members_.size());
  for (const Member& member : members_) counts.push_back(member.tablets);
  return counts;
}

std::vector<ServerId> Catalog::Holders(Namespace space, Version at) const {
  const std::shared_lock lock(mutex_);
  std::vector<ServerId> holders;
  for (ServerId id = 1; id <= members_.size(); ++id) {
    const auto& since = members_[id - 1].holds_since;
    const auto found = since.find(space);
    if (found != since.end() && found->second <= at) holders.push_back(id);
  }
  return holders;
}

std::vector<NodeId> Catalog::Tablets(Namespace space, ServerId server) const {
  const std::shared_lock lock(mutex_);
  std::vector<NodeId> predicates;
  for (const auto& [tablet, placement] : placements_) {
    if (tablet.first == space && placement.server == server) predicates.push_back(tablet.second);
  }
  std::ranges::sort(predicates);
  return predicates;
}

bool Catalog::MayHaveValues(Namespace space, NodeId predicate) const {
  const std::shared_lock lock(mutex_);
  const auto found = placements_.find(std::pair(space, predicate));
  return found != placements_.end() && found->second.filled;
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
