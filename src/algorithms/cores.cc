// Core numbers, by peeling.
#include "algorithms/built_in.h"
#include "hopgraph/vertex_program.h"

namespace hopgraph::analytics {
namespace {

struct Peeling {
  using Value = uint32_t;    // The neighbours that are left, and then the core number.
  using Message = uint32_t;  // Neighbours that have gone.
  static constexpr uint32_t kEmptyInbox = 0;
  static void Combine(uint32_t& sum, uint32_t gone) { sum += gone; }

  struct Aggregates {
    uint64_t peeled = 0;
    void Merge(const Aggregates& other) { peeled += other.peeled; }
  };
  struct Shared {
    uint64_t left;
    uint32_t core = 0;
  };

  Value Initial(VertexId vertex) const { return graph.out().size(vertex); }
  void Compute(Vertex<Peeling>& vertex) const {
    if ((vertex.value() -= vertex.inbox()) > shared.core) return vertex.VoteToHalt();
    vertex.value() = shared.core;
    ++vertex.aggregates().peeled;
    vertex.Broadcast(1);
    vertex.Retire();
  }
  Next Master(const Superstep& step, const Aggregates& sums) {
    if ((shared.left -= sums.peeled) == 0) return Next::kStop;
    if (!step.quiet) return Next::kContinue;
    ++shared.core;
    return Next::kWakeAll;
  }

  const Graph& graph;
  Shared shared;
};

void Cores(Worker& worker) {
  Peeling program{worker.graph(), {.left = worker.graph().vertex_count()}};
  EmitValues(worker, Run(worker, program));
}

}  // namespace

void AddCores(std::vector<Algorithm>& all) {
  all.push_back({.name = "k_core",
                 .shape = Shape::kUndirected,
                 .results = {{"vertex"}, {"core", ResultType::kInteger}},
                 .run = Cores});
}

}  // namespace hopgraph::analytics
