#include "dql_read/both_ends.h"

#include "dql_read/lists.h"

namespace hopgraph::dql {

BothEnds::BothEnds(Session& session, const Field& block, NodeId from, NodeId to)
    : depth_(block.shortest->depth.value_or(UINT64_MAX)),
      ahead_(session, block, from),
      behind_(session, block, to, /*backwards=*/true) {}

bool BothEnds::complete() const {
  return ahead_.outermost() == 0 || behind_.outermost() == 0 || ahead_.rings() >= depth_;
}

double BothEnds::FewestEdgesFrom(NodeId node) const {
  const uint32_t vertex = behind_.Find(node);
  if (vertex != kNoRow) return static_cast<double>(behind_.RingOf(vertex));
  return behind_.outermost() == 0 ? kUnreached : static_cast<double>(behind_.rings() + 1);
}

StatusOr<std::optional<NodeId>> BothEnds::Grow() {
  const bool forwards = ahead_.size() <= behind_.size();
  PathGraph& growing = forwards ? ahead_ : behind_;
  // No path comes back to its start.
  HG_RETURN_IF_ERROR(
      growing.ExpandRing([&](NodeId node) { return forwards || node != ahead_.node(0); }));
  for (uint32_t vertex = growing.expanded(); vertex < growing.size(); ++vertex) {
    const NodeId node = growing.node(vertex);
    if ((forwards ? behind_ : ahead_).Find(node) != kNoRow) return std::optional(node);
  }
  return std::optional<NodeId>();
}

}  // namespace hopgraph::dql
