// What an operator can ask of a cluster.
#pragma once

#include <optional>
#include <vector>

#include "catalog/placement.h"
#include "cluster/cluster.h"
#include "txn/piece_contents.h"

namespace hopgraph {

struct Order {
  enum class Action : uint8_t { kMove, kSplit, kDrain, kCancelDrain, kRebalance };

  Action action = Action::kRebalance;
  NodeId predicate = 0;
  std::optional<NodeId> subject;  // Whose piece moves, or where a new piece starts.
  ServerId node = 0;              // The target of a move, or the node to drain.
  ServerId from = 0;              // 0 leaves the choice to the cluster.
};

struct PieceStatus {
  TabletPiece piece;
  ServerList holders;
};

struct ClusterStatus {
  uint32_t replicas = 1;
  // Nothing is being copied, and each piece has its copies on sound, serving nodes that are up.
  bool settled = true;
  std::vector<ServerStatus> servers;
  std::vector<PieceStatus> pieces;  // Ascending by predicate and subject.
};

struct Verification {
  struct Piece {
    TabletPiece piece;
    std::vector<std::pair<ServerId, PieceHash>> copies;
    bool equal = true;
  };

  Timestamp timestamp = 0;
  std::vector<Piece> pieces;
  std::vector<Status> errors;  // Of the nodes that did not answer or found damage.
};

// Each call concerns the namespace of its request. Thread-safe.
class Administration {
 public:
  virtual ~Administration() = default;

  virtual StatusOr<ClusterStatus> Survey(RequestContext& context) = 0;
  // Returns once the order is carried out. Moves that have begun go on even if this fails.
  virtual Status Carry(RequestContext& context, const Order& order) = 0;
  virtual StatusOr<Verification> Verify(RequestContext& context) = 0;
};

}  // namespace hopgraph
