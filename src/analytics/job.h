// What a worker is told, and how it reaches the rest of its job.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "base/request_context.h"
#include "hopgraph/algorithm.h"

namespace hopgraph::analytics {

using Duration = std::chrono::duration<double>;

struct Edge {
  VertexId from;
  VertexId to;
};

struct EdgeRun {
  std::span<const Edge> edges;
  std::span<const double> weights;  // One for each edge, or none if all are 1.
};
using EdgeVisitor = absl::FunctionRef<Status(const EdgeRun&)>;

// One worker's part in a job. It owns none of the arrays.
struct Assignment {
  Partitioning partitioning;
  size_t index = 0;
  bool weighted = false;
  Duration save_every = Duration::max();
  std::span<const Argument> arguments;           // One for each parameter.
  std::vector<std::span<const VertexId>> seeds;  // One for each seed set.
  std::span<const VertexId> by_name;
  // How many edges will come for each own vertex, repeats included.
  std::span<const uint32_t> out_degrees;
  std::span<const uint32_t> in_degrees;
};

void PutAssignment(const Assignment& assignment, Packet& packet);
Assignment GetAssignment(Unpacker& in);

struct WorkerProgress {
  uint64_t supersteps = 0;
  uint64_t resumed_after = 0;  // The supersteps that a checkpoint spared.
  uint64_t bytes_sent = 0;     // To other workers.
  Duration compute_time{};     // With the graph in memory, and without handing on the rows.
};

// Only Emit is called from several threads.
class JobLink {
 public:
  virtual ~JobLink() = default;

  // Every edge with an own end.
  virtual Status ForEachEdgeRun(EdgeVisitor visit) = 0;
  // Replaces each other worker's packet with the one from it.
  virtual Status Exchange(std::vector<Packet>& packets) = 0;
  virtual Status Emit(std::span<const uint64_t> cells) = 0;
  virtual Status Save(const Packet& part) = 0;
  virtual Status Report(const WorkerProgress& progress) = 0;
};

// Builds the worker's part of the graph and runs the algorithm on it. `checkpoint` holds what each
// worker of an earlier attempt gave to Save, or nothing.
Status RunWorker(RequestContext& context, std::pmr::memory_resource& memory,
                 const Algorithm& algorithm, const Assignment& assignment,
                 std::vector<Packet> checkpoint, JobLink& link);

}  // namespace hopgraph::analytics
