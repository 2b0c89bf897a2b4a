#include "txn/write_history.h"

#include <algorithm>

namespace hopgraph {
namespace {

// A larger write counts for its whole tablet, and does not push the small ones out.
constexpr size_t kMaxRecordedStatements = 1024;

template <class Map, class Key>
typename Map::mapped_type Lookup(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

void WriteHistory::Record(Namespace space, Timestamp at, const WriteSet& writes) {
  Written& everything = spaces_[space];
  everything.any = at;
  if (writes.clear_default_graph || writes.clear_named_graphs || writes.clear_registry) {
    everything.whole = at;
  }
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (tablet.erased.size() + tablet.inserted.size() > kMaxRecordedStatements) {
      RecordWholeTablet(space, at, predicate);
      continue;
    }
    tablets_[{space, predicate}].any = at;
    for (const Statements* statements : {&tablet.erased, &tablet.inserted}) {
      for (const NodeId subject : statements->subjects.payloads()) {
        newer_[{space, predicate, subject}] = at;
      }
    }
    if (newer_.size() >= generation_size_) {
      forgotten_through_ = std::exchange(older_through_, at);
      older_ = std::exchange(newer_, {});
    }
  }
}

void WriteHistory::RecordWholeTablet(Namespace space, Timestamp at, NodeId predicate) {
  spaces_[space].any = at;
  tablets_[{space, predicate}] = {at, at};
}

bool WriteHistory::Conflicts(Namespace space, const ReadSet& reads, Timestamp read_at) const {
  if (!reads.everything && reads.predicates.empty() && reads.subjects.empty()) return false;
  if (read_at < start_) return true;
  const Written everything = Lookup(spaces_, space);
  if (everything.any <= read_at) return false;
  if (reads.everything || everything.whole > read_at) return true;

  const auto tablet_written = [&](NodeId predicate) {
    return Lookup(tablets_, std::pair(space, predicate)).any > read_at;
  };
  const auto subject_written = [&](const std::pair<NodeId, NodeId>& read) {
    const Written tablet = Lookup(tablets_, std::pair(space, read.first));
    if (tablet.any <= read_at) return false;
    const Subject subject{space, read.first, read.second};
    return std::max({tablet.whole, forgotten_through_, Lookup(newer_, subject),
                     Lookup(older_, subject)}) > read_at;
  };
  return std::ranges::any_of(reads.predicates, tablet_written) ||
         std::ranges::any_of(reads.subjects, subject_written);
}

}  // namespace hopgraph
