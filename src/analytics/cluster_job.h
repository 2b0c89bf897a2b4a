#pragma once

#include "analytics/input_graph.h"
#include "analytics/jobs.h"
#include "analytics/worker_nodes.h"

namespace hopgraph::analytics {

// A job whose graph has been read, on its coordinator.
struct Job {
  RequestContext& context;
  std::pmr::memory_resource& memory;
  const Algorithm& algorithm;
  const InputGraph& graph;
  Duration save_every;
  absl::FunctionRef<Status(std::span<const uint64_t> cells)> emit;
  absl::FunctionRef<Status(const JobStatus&)> report;
};

// Runs a worker on each node. If one is lost, the others go back to the last checkpoint and share
// its vertices. No row is emitted until all have finished, so none comes twice.
Status RunOnNodes(const Job& job, WorkerNodes& nodes);

}  // namespace hopgraph::analytics
