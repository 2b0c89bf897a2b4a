// A graph in memory (HNSW) that finds near vectors, though not always the very nearest.
#pragma once

#include <memory>
#include <span>

#include "base/buffer.h"
#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "index/token_query.h"
#include "term/term.h"

namespace hopgraph {

// Const methods may run together, but not beside the others.
class VectorGraph {
 public:
  VectorGraph(const GraphOptions& options, MemoryBudget& budget);
  ~VectorGraph();

  // Fails with ResourceExhausted if the graph would take more than half of the budget.
  Status Add(NodeId subject, Term value);
  // Removes all of the subject's values. Their memory stays in use.
  void Remove(NodeId subject);
  // True once a new graph would be less than half the size.
  bool mostly_removed() const;

  // Appends the subjects of the nearest vectors, passing over those in `skipped`, which ascends. It
  // also appends every subject with a value that the graph cannot hold, such as a vector of another
  // size. False, appending nothing, if it cannot find as many as the query asks for.
  bool FindNearest(const NearestQuery& query, std::span<const NodeId> skipped,
                   Buffer<NodeId>& subjects) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hopgraph
