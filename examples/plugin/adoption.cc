// A plugin with one vertex program: how a habit spreads from a few people, if everyone takes it up
// once enough of those they follow have.
//
//   g++ -std=c++20 -O2 -shared -fPIC -Iinclude examples/plugin/adoption.cc -o plugins/adoption.so
#include "hopgraph/algorithm.h"
#include "hopgraph/vertex_program.h"

namespace {

using namespace hopgraph::analytics;

struct Adoption {
  struct Value {
    uint32_t examples = 0;  // Those whom the vertex follows that have adopted.
    int32_t round = -1;     // In which it adopted.
  };
  using Message = uint32_t;
  static constexpr uint32_t kEmptyInbox = 0;
  static void Combine(uint32_t& sum, uint32_t examples) { sum += examples; }

  static Value Initial(VertexId /*vertex*/) { return {}; }

  void Compute(Vertex<Adoption>& vertex) const {
    Value& value = vertex.value();
    value.examples += vertex.inbox();
    const auto followed = static_cast<double>(vertex.graph().out().size(vertex.id()));
    const bool adopts = vertex.superstep() == 0 ? std::ranges::binary_search(first, vertex.id())
                                                : value.examples >= share * followed;
    if (!adopts) return vertex.VoteToHalt();
    value.round = static_cast<int32_t>(vertex.superstep());
    vertex.Broadcast(1);
    vertex.Retire();
  }

  std::span<const VertexId> first;
  double share;
  Direction direction = Direction::kIn;  // News travels to the followers.
};

void Spread(Worker& worker) {
  Adoption program{worker.seeds("source"), worker.argument("share").value};
  const Vector<Adoption::Value> values = Run(worker, program);
  EmitEach(worker, [&](VertexId vertex, Rows& rows) {
    const int32_t round = values[vertex - worker.graph().first].round;
    if (round >= 0) rows.Add(vertex, round);
  });
}

}  // namespace

HOPGRAPH_PLUGIN(algorithms) {
  algorithms.push_back({
      .name = "adoption",
      .parameters = {{.name = "share", .fallback = 0.5, .most = 1}},
      .seeds = {{.name = "source", .marker = "http://cray.com/sourceVertex", .required = true}},
      .results = {{"vertex"}, {"round", ResultType::kInteger}},
      .run = Spread,
  });
}
