#include "txn/write_history.h"

#include <algorithm>
#include <optional>

namespace hopgraph {
namespace {

template <class Map, class Key>
typename Map::mapped_type Lookup(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

size_t WriteHistory::bytes() const {
  return (newer_.capacity() + older_.capacity()) * (sizeof(Generation::value_type) + 1);
}

void WriteHistory::Record(Namespace space, Timestamp at, const Footprint& footprint) {
  SpaceWritten& everything = spaces_[space];
  everything.any = at;
  if (footprint.clears_any_graph) everything.whole = at;
  if (footprint.clears_default_graph) everything.default_graph_cleared = at;
  for (const Footprint::Tablet& tablet : footprint.tablets) {
    Written& written = tablets_[{space, tablet.predicate}];
    written.any = at;
    if (tablet.whole) written.whole = at;
    for (const PlaceKey key : tablet.written) {
      newer_[key] = at;
      if (newer_.size() < generation_size_) continue;
      forgotten_through_ = std::exchange(older_through_, at);
      older_ = std::exchange(newer_, Generation(generation_size_));
    }
  }
}

void WriteHistory::Blur(Namespace space, NodeId predicate) {
  const auto found = tablets_.find(std::pair(space, predicate));
  if (found != tablets_.end()) found->second.whole = found->second.any;
}

bool WriteHistory::WrittenAfter(const Written& tablet, PlaceKey key, Timestamp read_at) const {
  if (tablet.any <= read_at) return false;
  return std::max({tablet.whole, forgotten_through_, Lookup(newer_, key)}) > read_at ||
         (older_through_ > read_at && Lookup(older_, key) > read_at);
}

std::vector<NodeId> WriteHistory::PredicatesWrittenAfter(Namespace space, Timestamp read_at) const {
  std::vector<NodeId> predicates;
  for (const auto& [tablet, written] : tablets_) {
    if (tablet.first == space && written.any > read_at) predicates.push_back(tablet.second);
  }
  return predicates;
}

bool WriteHistory::Conflicts(Namespace space, const ReadSet& reads, Timestamp read_at) const {
  if (!reads.everything && reads.predicates.empty() && reads.subjects.empty()) return false;
  if (read_at < start_) return true;
  const SpaceWritten everything = Lookup(spaces_, space);
  if (everything.any <= read_at) return false;
  if (reads.everything || everything.whole > read_at) return true;

  const auto tablet_written = [&](NodeId predicate) {
    return Lookup(tablets_, std::pair(space, predicate)).any > read_at;
  };
  const auto list_written = [&](NodeId predicate, NodeId subject) {
    const Written tablet = Lookup(tablets_, std::pair(space, predicate));
    return WrittenAfter(tablet, TouchedSubjectKey(space, predicate, subject), read_at) ||
           WrittenAfter(tablet, ClearedSubjectKey(space, predicate, subject), read_at);
  };
  std::optional<std::vector<NodeId>> changed;
  const auto subject_written = [&](const std::pair<NodeId, NodeId>& read) {
    if (read.first != ReadSet::kAnyPredicate) return list_written(read.first, read.second);
    if (!changed) changed = PredicatesWrittenAfter(space, read_at);
    return std::ranges::any_of(*changed, [&](NodeId id) { return list_written(id, read.second); });
  };
  return std::ranges::any_of(reads.predicates, tablet_written) ||
         std::ranges::any_of(reads.subjects, subject_written);
}

bool WriteHistory::Conflicts(Namespace space, const Footprint& footprint, Timestamp read_at) const {
  if (read_at < start_) return true;
  const SpaceWritten everything = Lookup(spaces_, space);
  if (everything.any <= read_at) return false;
  if (footprint.clears_any_graph || everything.default_graph_cleared > read_at) return true;
  return std::ranges::any_of(footprint.tablets, [&](const Footprint::Tablet& tablet) {
    if (tablet.predicate == kGraphRegistry && everything.whole > read_at) return true;
    const Written written = Lookup(tablets_, std::pair(space, tablet.predicate));
    if (written.any <= read_at) return false;
    return tablet.excludes_all || std::ranges::any_of(tablet.excluded, [&](PlaceKey key) {
             return WrittenAfter(written, key, read_at);
           });
  });
}

}  // namespace hopgraph
