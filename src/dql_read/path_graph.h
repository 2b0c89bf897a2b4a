// The part of the graph that a shortest block has read so far.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "dql_read/session.h"

namespace hopgraph::dql {

struct PathStep {
  NodeId node = 0;
  uint32_t field = 0;  // Among the block's children.
  OwnedTerm facets;    // Packed.
};

// Grows outwards from a start, with one plan for each predicate and each ring of nodes. Vertices
// are numbered as they are found, so each ring is a range of them and the start is 0.
class PathGraph {
 public:
  struct Edge {
    uint32_t target;
    uint32_t field;
    double weight;
    Term facets;
  };

  // With `backwards`, it follows edges against their direction, and ignores filters and weights.
  PathGraph(Session& session, const Field& block, NodeId start, bool backwards = false);

  size_t size() const { return nodes_.size(); }
  NodeId node(uint32_t vertex) const { return nodes_[vertex]; }
  // kNoRow if it has not been found.
  uint32_t Find(NodeId node) const;
  // The vertices below this have their edges.
  uint32_t expanded() const { return static_cast<uint32_t>(offsets_.size() - 1); }
  // How many rings have been expanded, and the size of the one that has not.
  uint64_t rings() const { return ring_ends_.size(); }
  size_t outermost() const { return size() - expanded(); }
  uint64_t RingOf(uint32_t vertex) const;
  // At most one for each target: the lightest, and of those that of the last field.
  std::span<const Edge> EdgesOf(uint32_t vertex) const {
    return {edges_.data() + offsets_[vertex], edges_.data() + offsets_[vertex + 1]};
  }
  // The vertex from which one was first reached.
  uint32_t finder(uint32_t vertex) const { return finders_[vertex]; }
  // Requires such an edge.
  const Edge& EdgeBetween(uint32_t source, uint32_t target) const;

  // Reads the edges of the outermost ring. A node that is not `wanted` gets none.
  Status ExpandRing(absl::FunctionRef<bool(NodeId)> wanted);
  // Goes back to what it was with that many rings.
  void Shrink(uint64_t rings);

 private:
  // Fills in the edge's target.
  void AddEdge(uint32_t source, NodeId target, Edge edge);

  Session& session_;
  const Field& block_;
  const bool backwards_;
  std::vector<NodeId> nodes_;
  std::vector<uint32_t> finders_;
  std::vector<size_t> last_edges_;  // For each vertex, the latest edge to it.
  absl::flat_hash_map<NodeId, uint32_t> vertices_;
  std::vector<size_t> offsets_ = {0};
  std::vector<Edge> edges_;
  Column facet_owners_;              // Keeps the text of the edges' facets alive.
  std::vector<uint32_t> ring_ends_;  // Of the expanded rings.
};

}  // namespace hopgraph::dql
