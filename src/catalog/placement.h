// Where the pieces of tablets are, now and at every earlier timestamp.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <compare>
#include <map>
#include <vector>

#include "base/ids.h"
#include "catalog/subject_range.h"

namespace hopgraph {

// The dictionary is placed like a tablet of this predicate, whose subjects are the ids of its
// names.
inline constexpr NodeId kDictionary = 2;

// Names the servers that hold a piece, alike in every process. That of one server is its id.
using ReplicaSet = ServerId;
using ServerList = absl::InlinedVector<ServerId, 4>;  // Ascending.

struct TabletId {
  Namespace space = kDefaultNamespace;
  NodeId predicate = 0;

  friend auto operator<=>(const TabletId&, const TabletId&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const TabletId& id) {
    return Hash::combine(std::move(hash), id.space, id.predicate);
  }
};

// A copy of a piece that is being made, and that nobody reads yet.
struct PieceCopy {
  ServerId to = 0;        // 0 if there is none.
  ServerId replaces = 0;  // The holder that gives up the piece afterwards, if any.
  Timestamp began = 0;    // Tells it from an earlier copy to the same server.

  friend bool operator==(const PieceCopy&, const PieceCopy&) = default;
};

// The statements of one predicate whose subjects lie in one range.
struct TabletPiece {
  TabletId tablet;
  SubjectRange subjects;
  ReplicaSet holders = 0;
  PieceCopy copy;

  friend bool operator==(const TabletPiece&, const TabletPiece&) = default;
};
using TabletPieces = absl::InlinedVector<TabletPiece, 1>;

// Says where the piece that starts at `first` is from `since` on. If none starts there yet, this
// splits the piece that has `first`, or with `first` and `since` both 0, creates the tablet.
struct PiecePlacement {
  TabletId tablet;
  NodeId first = 0;
  Timestamp since = 0;
  ServerList holders;
  PieceCopy copy;
};

struct PieceChange {
  TabletPiece before;  // Of a new tablet, it has no holders.
  TabletPiece after;
};

// Fixes what a reader sees of the placement: the changes through a version of the catalog that were
// in force at a timestamp. By default, the newest.
struct PlacementPoint {
  static constexpr uint64_t kNewest = ~uint64_t{0};

  uint64_t version = kNewest;
  Timestamp timestamp = kNewest;
};

// The part of Catalog that knows the pieces. Not thread-safe.
class PlacementHistory {
 public:
  // Versions ascend. `placement` must have a holder, and be one of the three kinds above.
  PieceChange Apply(uint64_t version, const PiecePlacement& placement);

  // Ascending, and covering every subject; or empty if there is no such tablet.
  TabletPieces PiecesOf(TabletId tablet, PlacementPoint at) const;
  // Ascending by tablet and subject.
  std::vector<TabletPiece> AllPieces(PlacementPoint at) const;
  // Those that hold any piece but the dictionary's, ascending.
  std::vector<ReplicaSet> ReplicaSets(Namespace space, PlacementPoint at) const;
  // Empty for 0.
  ServerList Members(ReplicaSet set) const;

 private:
  static constexpr ReplicaSet kFirstSharedSet = 1 << 24;

  struct State {
    PlacementPoint from;
    ReplicaSet holders;
    PieceCopy copy;
  };
  // When a replica set has held pieces.
  struct Use {
    struct Span {
      PlacementPoint from;
      Timestamp until = PlacementPoint::kNewest;
    };
    size_t pieces = 0;
    std::vector<Span> spans;
  };

  ReplicaSet Intern(const ServerList& servers);

  // The states of each piece, oldest first, by its first subject.
  absl::flat_hash_map<TabletId, std::map<NodeId, std::vector<State>>> tablets_;
  std::map<std::pair<Namespace, ReplicaSet>, Use> uses_;
  std::map<ServerList, ReplicaSet> set_ids_;
  std::vector<ServerList> sets_;
};

}  // namespace hopgraph
