#pragma once

#include "hopgraph/worker.h"

namespace hopgraph::analytics {

inline constexpr size_t kLouvainLevels = 20;

// These are collective. They take the graph as undirected, with the weights of both directions
// added up, and a community is any number below the count of vertices, given for every vertex.

// Improves `start`, then merges each community into a vertex and repeats, at most `levels` times.
// Last, it improves the result vertex by vertex.
Vector<VertexId> Louvain(Worker& worker, size_t levels, Vector<VertexId> start);
double Modularity(Worker& worker, const Vector<VertexId>& communities);

}  // namespace hopgraph::analytics
