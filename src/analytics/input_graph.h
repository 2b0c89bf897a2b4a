#pragma once

#include <array>
#include <mutex>

#include "analytics/arguments.h"
#include "analytics/job.h"
#include "analytics/spool.h"
#include "exec/key_table.h"
#include "plan/relation.h"
#include "term/names.h"

namespace hopgraph::analytics {

// The graph of one job, on its coordinator: the vertices in memory and the edges in a spool, from
// which they are dealt to the workers as often as need be. Methods may throw a Failure.
class InputGraph {
 public:
  // The markers must already have their ids, if they have any. All arguments must outlive it.
  InputGraph(RequestContext& context, Names& names, std::pmr::memory_resource& memory,
             const Algorithm& algorithm, const Arguments& arguments);

  // Adds the statement as each row makes it, unless that leaves a part unbound. Thread-safe.
  Status Add(const Batch& batch, const std::array<Operand, 3>& statement);
  // Numbers the vertices, the same whatever order the statements came in. The rest follows this.
  Status Finish();

  const Column& vertices() const { return vertices_; }
  uint64_t statements() const { return statements_; }
  // Into runs of about equal work.
  Partitioning Partition(size_t workers) const;
  Assignment AssignmentOf(const Partitioning& partitioning, size_t worker) const;
  Status ForEachEdgeRun(EdgeVisitor visit) const;

 private:
  Status AddEdges(const ColumnPtr& sources, const ColumnPtr& targets,
                  std::span<const double> weights);
  Status AddMixed(const Column& subjects, const Column& predicates, const Column& objects);
  Status Flush();
  Status NumberSeeds();
  void Renumber();
  // For errors.
  std::string Describe(Term term) const;

  RequestContext& context_;
  Names& names_;
  std::pmr::memory_resource& memory_;
  const Algorithm& algorithm_;
  const Arguments& arguments_;

  // Until Finish, vertices have the numbers of `table_`, which the spooled edges keep.
  std::mutex mutex_;
  std::optional<KeyTable> table_;
  std::vector<KeyTable> marked_;  // For each marker.
  Vector<Edge> edges_;            // Not yet spooled, like `weights_`.
  Vector<double> weights_;
  Spool spool_;
  uint64_t statements_ = 0;
  bool weighted_ = false;

  Vector<uint32_t> out_degrees_;
  Vector<uint32_t> in_degrees_;
  Vector<Vector<VertexId>> seeds_;
  Vector<VertexId> final_ids_;
  Vector<VertexId> by_name_;
  Column vertices_;
  Reservation vertices_memory_;
};

}  // namespace hopgraph::analytics
