// Which servers there are, which of them hold each piece of a tablet, and the schema.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/status.h"
#include "catalog/placement.h"
#include "catalog/schema_history.h"

namespace hopgraph {

inline constexpr ServerId kFirstServer = 1;

// What a server says of itself.
struct ServerRecord {
  uint64_t token = 0;  // Identifies the server's volume, whatever its address.
  std::string address;
  std::string zone;
  uint32_t replicas = 1;  // The copies of each piece that it asks for.

  friend bool operator==(const ServerRecord&, const ServerRecord&) = default;
};

// The numbers are stored on disk.
enum class ServerState : uint8_t {
  kServing = 0,
  kDraining = 1,  // It takes no more pieces, and gives up those that it has.
  kDropped = 2,   // For good. It holds nothing, and the log is not kept for it.
};

struct CatalogServer {
  ServerId id = 0;
  ServerRecord record;
  ServerState state = ServerState::kServing;
  size_t pieces = 0;  // Not counting the system's.
};

// A catalog is the sum of its changes, which have one form in the log, on disk and on the wire.
// A server that joins again keeps its id and its state, and takes the rest of the new record.
void EncodeServerJoined(const ServerRecord& server, std::string& changes);
void EncodeServerState(ServerId server, ServerState state, std::string& changes);
void EncodePiecePlaced(const PiecePlacement& placement, std::string& changes);
// A tablet may have default-graph values from when it is placed until a change says otherwise.
void EncodeTabletFilled(Namespace space, NodeId predicate, bool filled, std::string& changes);
void EncodeTabletsEmptied(Namespace space, std::string& changes);
// The epoch of the schema that results is the catalog's version after this change.
void EncodeSchemaChanged(Namespace space, const SchemaChange& change, std::string& changes);

// Thread-safe.
class Catalog {
 public:
  // The number of bytes of changes so far.
  using Version = uint64_t;
  static constexpr Version kNewest = ~Version{0};

  Version version() const;
  // Takes the changes that lead on from version `from`, skipping any that it already has. Adds
  // what they do to pieces to `moved`, if that is given.
  Status Apply(Version from, std::string_view changes, std::vector<PieceChange>* moved = nullptr);
  std::string Changes(Version from, Version to) const;

  // Returns 0 if there is none.
  ServerId FindServer(uint64_t token) const;
  // `id` must have joined.
  ServerRecord Server(ServerId id) const;
  // Every server that has joined, at index id - 1.
  std::vector<CatalogServer> Servers() const;
  // The copies that each piece should have: the most that a server asks for, unless it is dropped.
  uint32_t replicas() const;

  // These are as in PlacementHistory.
  TabletPieces PiecesOf(TabletId tablet, PlacementPoint at = {}) const;
  std::vector<TabletPiece> AllPieces(PlacementPoint at = {}) const;
  std::vector<ReplicaSet> ReplicaSets(Namespace space, PlacementPoint at) const;
  ServerList Members(ReplicaSet set) const;

  bool IsMember(ReplicaSet set, ServerId server) const;
  // The subjects of the pieces that exactly this set holds.
  SubjectRanges SubjectsOf(TabletId tablet, ReplicaSet set, PlacementPoint at) const;
  // The predicates of which the server holds a piece, ascending.
  std::vector<NodeId> Tablets(Namespace space, ServerId server) const;
  bool MayHaveValues(Namespace space, NodeId predicate) const;

  // Neither result may outlive the catalog. A namespace that has had no schema yet gets a history
  // that stays empty.
  const SchemaHistory& Schemas(Namespace space) const;
  std::shared_ptr<const SchemaView> Schema(Namespace space, Version at = kNewest) const {
    return Schemas(space).At(at);
  }
  // The namespaces that have had a schema.
  std::vector<Namespace> SchemaSpaces() const;

 private:
  bool ApplyOne(ByteReader& in, Version end, std::vector<PieceChange>* moved);
  bool ApplyServerChange(uint8_t type, ByteReader& in);
  bool ApplyPlacement(Namespace space, ByteReader& in, Version end,
                      std::vector<PieceChange>* moved);
  ServerId FindServerLocked(uint64_t token) const;

  mutable std::shared_mutex mutex_;
  std::string changes_;
  std::vector<CatalogServer> servers_;
  uint32_t replicas_ = 1;
  PlacementHistory placement_;
  absl::flat_hash_set<TabletId> filled_;
  std::map<Namespace, SchemaHistory> schemas_;
  const SchemaHistory no_schemas_;
};

}  // namespace hopgraph
