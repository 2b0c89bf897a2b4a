// What one server has of each tablet, beyond what the catalog says: how far its copies have come,
// and where pieces that it gave up still take room.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "catalog/catalog.h"
#include "kv/database.h"

namespace hopgraph {

// A copy to this server. It has the subjects below `next`, and the log keeps those up.
struct IncomingCopy {
  TabletPiece piece;
  NodeId next = 0;
  bool done = false;

  bool started() const { return done || next > piece.subjects.first; }
};

// Each change is added to a batch, to be written with what it describes. Thread-safe.
class Holdings {
 public:
  Holdings(const Catalog& catalog, uint64_t token) : catalog_(catalog), token_(token) {}

  // The catalog must have been loaded.
  Status Load(const kv::Database& database);
  // Follows a change of the catalog. Fails with DataLoss if that counts on a copy that is not done.
  Status Note(const PieceChange& change, kv::Batch& batch);
  // Notes that the copy has the subjects through `last`.
  void Advance(const IncomingCopy& copy, NodeId last, kv::Batch& batch);
  void MarkTidy(TabletId tablet, kv::Batch& batch);

  // Each of these includes the pieces that the server holds, and of its copies:
  enum class Part : uint8_t {
    kCopied,   // the subjects that have arrived,
    kStarted,  // the whole pieces, once anything has arrived,
    kWanted,   // or the whole pieces.
  };
  SubjectRanges SubjectsOf(TabletId tablet, Part part) const;

  std::vector<IncomingCopy> Copies() const;
  // Whether the copy is still wanted, has come no further, and has nothing in its way.
  bool MayAdvance(const IncomingCopy& copy) const;
  // A tablet that may have statements outside of Part::kStarted.
  std::optional<TabletId> FirstUntidy() const;

 private:
  using PieceKey = std::pair<TabletId, NodeId>;

  static PieceKey KeyOfPiece(const TabletPiece& piece) {
    return {piece.tablet, piece.subjects.first};
  }
  void Save(const IncomingCopy& copy, kv::Batch& batch);

  const Catalog& catalog_;
  const uint64_t token_;
  mutable std::mutex mutex_;
  std::map<PieceKey, IncomingCopy> copies_;
  std::set<TabletId> untidy_;
};

}  // namespace hopgraph
