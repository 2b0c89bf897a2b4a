// Builds and changes a worker's lists of edges.
#pragma once

#include "analytics/job.h"
#include "analytics/job_threads.h"

namespace hopgraph::analytics {

// Fills an empty graph from the link's edges, with no copy of them on the way.
Status BuildAdjacency(const Assignment& assignment, JobLink& link, JobThreads& threads,
                      Graph& graph);

// As Worker::ChangeEdges. Returns whether any worker had changes.
bool ApplyEdgeChanges(Worker& worker, std::span<const EdgeChange> changes, Shape shape,
                      Graph& graph);

void SaveEdges(const Graph& graph, Packet& part);
void RestoreEdges(std::span<Checkpoint::Part> parts, Graph& graph);

}  // namespace hopgraph::analytics
