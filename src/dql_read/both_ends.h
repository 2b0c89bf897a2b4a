// The surroundings of both ends of a path. Where the graph fans out, two of half the radius are far
// smaller than one of the whole.
#pragma once

#include <limits>
#include <optional>

#include "dql_read/path_graph.h"

namespace hopgraph::dql {

inline constexpr double kUnreached = std::numeric_limits<double>::infinity();

// For distinct ends, and edges that all weigh 1.
class BothEnds {
 public:
  BothEnds(Session& session, const Field& block, NodeId from, NodeId to);

  PathGraph& ahead() { return ahead_; }
  const PathGraph& behind() const { return behind_; }
  size_t size() const { return ahead_.size() + behind_.size(); }
  // A path of up to this many edges has only nodes that one side or the other has found.
  uint64_t rings() const { return ahead_.rings() + behind_.rings(); }
  // True once one side has the nodes of every path.
  bool complete() const;
  // No path from the node to the end has fewer edges. kUnreached if it is known to have none.
  double FewestEdgesFrom(NodeId node) const;

  // Expands the side that has found less. Returns a new node that the other side has too.
  StatusOr<std::optional<NodeId>> Grow();

 private:
  const uint64_t depth_;
  PathGraph ahead_;
  PathGraph behind_;
};

}  // namespace hopgraph::dql
