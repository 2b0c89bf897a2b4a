// Which servers there are, which of them holds each tablet, and the schema.
#pragma once

#include <absl/container/flat_hash_map.h>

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
#include "catalog/schema_history.h"

namespace hopgraph {

// The first server to join. It holds the dictionary and the system's own tablets.
inline constexpr ServerId kFirstServer = 1;

struct ServerRecord {
  uint64_t token = 0;  // Identifies the server's volume, whatever its address.
  std::string address;

  friend bool operator==(const ServerRecord&, const ServerRecord&) = default;
};

// A catalog is the sum of its changes, which have one form in the log, on disk and on the wire.
// A server that joins again keeps its id and takes the new address.
void EncodeServerJoined(const ServerRecord& server, std::string& changes);
void EncodeTabletPlaced(Namespace space, NodeId predicate, ServerId server, std::string& changes);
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
  // Takes the changes that lead on from version `from`, skipping any that it already has.
  Status Apply(Version from, std::string_view changes);
  std::string Changes(Version from, Version to) const;

  // These two return 0 if there is none.
  ServerId Owner(Namespace space, NodeId predicate, Version at = kNewest) const;
  ServerId FindServer(uint64_t token) const;
  // `id` must have joined.
  ServerRecord Server(ServerId id) const;
  // The tablets of each server, at index id - 1, not counting the system's.
  std::vector<size_t> TabletCounts() const;
  // The servers that hold any tablet, and the predicates of one server. Both ascend.
  std::vector<ServerId> Holders(Namespace space, Version at) const;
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
  struct Placement {
    ServerId server;
    Version since;
    bool filled = true;
  };
  struct Member {
    ServerRecord record;
    size_t tablets = 0;
    absl::flat_hash_map<Namespace, Version> holds_since;
  };

  bool ApplyOne(ByteReader& in, Version end);
  bool ApplyPlacement(Namespace space, ByteReader& in, Version end);
  ServerId FindServerLocked(uint64_t token) const;

  mutable std::shared_mutex mutex_;
  std::string changes_;
  std::vector<Member> members_;
  absl::flat_hash_map<std::pair<Namespace, NodeId>, Placement> placements_;
  std::map<Namespace, SchemaHistory> schemas_;
  const SchemaHistory no_schemas_;
};

}  // namespace hopgraph
