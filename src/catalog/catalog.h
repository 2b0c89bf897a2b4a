// Which servers there are, and which of them holds each tablet.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/status.h"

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

 private:
  struct Placement {
    ServerId server;
    Version since;
  };
  struct Member {
    ServerRecord record;
    size_t tablets = 0;
    absl::flat_hash_map<Namespace, Version> holds_since;
  };

  bool ApplyOne(ByteReader& in, Version end);
  ServerId FindServerLocked(uint64_t token) const;

  mutable std::shared_mutex mutex_;
  std::string changes_;
  std::vector<Member> members_;
  absl::flat_hash_map<std::pair<Namespace, NodeId>, Placement> placements_;
};

}  // namespace hopgraph
