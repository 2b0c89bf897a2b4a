// Vertex programs that use the parts of the engine which the library does not.
#include <chrono>
#include <thread>

#include "hopgraph/algorithm.h"
#include "hopgraph/vertex_program.h"

namespace {

using namespace hopgraph::analytics;

// In each superstep every vertex with no edge out is removed, and every other hands its edges in to
// the far end of its only edge out, if it has one, and tells its neighbours how many it has.
struct Rewiring {
  struct Value {
    int64_t heard = 0;
    bool removed = false;
  };
  using Message = uint32_t;
  static constexpr bool kChangesEdges = true;
  struct Aggregates {
    uint64_t removed = 0;
    void Merge(const Aggregates& other) { removed += other.removed; }
  };
  struct Shared {
    uint64_t removed = 0;
  };

  static Value Initial(VertexId /*vertex*/) { return {}; }
  void Compute(Vertex<Rewiring>& vertex) const {
    for (const uint32_t edges : vertex.inbox()) vertex.value().heard += edges;
    const std::span<const VertexId> out = vertex.graph().out()[vertex.id()];
    vertex.Broadcast(out.size());
    if (out.empty()) {
      vertex.value().removed = true;
      ++vertex.aggregates().removed;
      return vertex.Remove();
    }
    if (out.size() > 1) return;
    for (const VertexId from : vertex.graph().in()[vertex.id()]) {
      vertex.RemoveEdge(from, vertex.id());
      vertex.AddEdge(from, out[0]);
    }
  }
  Next Master(const Superstep& step, const Aggregates& sums) {
    shared.removed += sums.removed;
    const bool last = static_cast<double>(step.number + 1) >= worker.argument("steps").value;
    return last ? Next::kStop : Next::kContinue;
  }

  const Worker& worker;
  Shared shared;
};

void Rewire(Worker& worker) {
  Rewiring program{worker};
  const auto values = Run(worker, program);
  const Graph& graph = worker.graph();
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    const Rewiring::Value value = values[vertex - graph.first];
    if (value.removed) return;
    rows.Add(vertex, graph.out().size(vertex), graph.in().size(vertex), value.heard,
             program.shared.removed);
  });
}

// Counts the walks of two edges into each vertex, with one message for each.
struct Walks {
  using Value = uint64_t;
  struct Message {};
  static constexpr uint64_t kEmptyInbox = 0;
  static void Combine(uint64_t& walks, Message /*message*/) { ++walks; }

  static Value Initial(VertexId /*vertex*/) { return 0; }
  static void Compute(Vertex<Walks>& vertex) {
    vertex.value() = vertex.inbox();
    vertex.VoteToHalt();
    if (vertex.superstep() > 0) return;
    for (size_t i = 0; i < vertex.graph().in().size(vertex.id()); ++i) vertex.Broadcast({});
  }
};

void CountWalks(Worker& worker) {
  Walks program;
  EmitValues(worker, Run(worker, program));
}

// Makes a row for the first few vertices in each superstep.
struct Diary {
  using Value = uint8_t;
  struct Message {};

  static Value Initial(VertexId /*vertex*/) { return 0; }
  void Compute(Vertex<Diary>& vertex) const {
    if (vertex.id() < 5) rows[vertex.lane()].Add(vertex.id(), vertex.superstep());
    if (vertex.superstep() == last) vertex.VoteToHalt();
  }

  std::span<Rows> rows;
  uint64_t last;
};

void KeepDiary(Worker& worker) {
  std::vector rows = Worker::Several<Rows>(worker.lanes(), worker);
  Diary program{rows, static_cast<uint64_t>(worker.argument("last").value)};
  Run(worker, program);
  for (Rows& lane : rows) lane.Flush();
}

// Holds over half of --memory, and is slow to notice that it should stop.
void Hoard(Worker& worker) {
  Vector<char> hoard(worker.memory());
  hoard.reserve(worker.round_bytes() * worker.workers() * 18);
  while (worker.workers() == 3) {
    AllReduce(worker, 1);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  EmitOnce(worker, worker.workers());
}

}  // namespace

HOPGRAPH_PLUGIN(algorithms) {
  const auto count = [](const char* name) { return Result{name, ResultType::kInteger}; };
  algorithms.push_back({
      .name = "rewire",
      .parameters = {{"steps", Parameter::Type::kInteger, 3}},
      .results = {{"vertex"}, count("out"), count("in"), count("heard"), count("removed")},
      .run = Rewire,
  });
  algorithms.push_back(
      {.name = "walks", .results = {{"vertex"}, count("walks")}, .run = CountWalks});
  algorithms.push_back({.name = "diary",
                        .parameters = {{"last"}},
                        .results = {{"vertex"}, count("superstep")},
                        .run = KeepDiary});
  algorithms.push_back({.name = "hoard", .results = {count("workers")}, .run = Hoard});
  algorithms.push_back({
      .name = "fails",
      .results = {{"vertex"}},
      .run =
          [](Worker& worker) {
            if (worker.index() + 1 == worker.workers()) throw std::runtime_error("on purpose");
            AllReduce(worker, 1);
          },
  });
}
