// Label propagation, and Louvain's method with or without it.
#include "algorithms/built_in.h"
#include "algorithms/collectives.h"
#include "algorithms/louvain.h"
#include "algorithms/tally.h"
#include "hopgraph/vertex_program.h"

namespace hopgraph::analytics {
namespace {

struct Voting {
  using Value = VertexId;  // The label.
  struct Message {
    VertexId label;
    double votes;
  };
  static Message AlongEdge(Message vote, double weight) { return {vote.label, weight}; }

  struct Aggregates {
    bool changed = false;
    void Merge(const Aggregates& other) { changed |= other.changed; }
  };

  Value Initial(VertexId vertex) const { return labels[vertex]; }
  void Compute(Vertex<Voting>& vertex) const {
    if (const std::span<Message> votes = vertex.inbox(); !votes.empty()) {
      Tally& tally = tallies[vertex.lane()];
      tally.Reset(votes.size());
      for (const Message& vote : votes) tally[vote.label] += vote.votes;
      const auto [winner, weight] = tally.Largest();
      CheckedSum(weight);
      vertex.aggregates().changed |= std::exchange(vertex.value(), winner) != winner;
    }
    vertex.Broadcast({vertex.value(), 1});
  }
  Next Master(const Superstep& step, const Aggregates& all) const {
    return step.number == steps || (step.number > 0 && !all.changed) ? Next::kStop
                                                                     : Next::kContinue;
  }

  std::span<const VertexId> labels;
  uint64_t steps;
  std::span<Tally> tallies;
  Direction direction = Direction::kBoth;
};

// The own vertices' labels after some steps. Of tied labels the least wins.
Vector<VertexId> Propagate(Worker& worker, const Vector<VertexId>& labels, double steps) {
  std::vector<Tally> tallies = Tally::ByLane(worker);
  Voting program{labels, static_cast<uint64_t>(steps), tallies};
  return Run(worker, program);
}

void LabelPropagation(Worker& worker) {
  Vector<VertexId> labels = Propagate(worker, RanksByName(worker), worker.argument("steps").value);
  for (VertexId& label : labels) label = worker.by_name()[label];
  EmitValues(worker, labels);
}

// Propagation can flood a dense graph with one label, which Louvain's method never splits. So its
// result is only a second start, and the better end counts.
void LouvainAfter(Worker& worker, double propagation_steps) {
  const VertexId count = worker.graph().vertex_count();
  const auto levels = static_cast<size_t>(worker.argument("steps").value);
  Vector<VertexId> best = Louvain(worker, levels, Identity(worker, count));
  if (propagation_steps >= 1) {
    const Vector<VertexId> labels = Propagate(worker, Identity(worker, count), propagation_steps);
    Vector<VertexId> other = Louvain(worker, levels, AllGather(worker, labels));
    const double modularity = Modularity(worker, best);
    if (Modularity(worker, other) > modularity) best = std::move(other);
  }
  Vector<VertexId> first_members(count, worker.memory());
  for (VertexId vertex = count; vertex-- > 0;) first_members[best[vertex]] = vertex;
  EmitEach(worker,
           [&](VertexId vertex, Rows& rows) { rows.Add(vertex, first_members[best[vertex]]); });
}

void LouvainAfterPropagation(Worker& worker) {
  const Argument steps = worker.argument("propagation_steps");
  LouvainAfter(worker, steps.given ? steps.value : worker.argument("steps").value / 2);
}

}  // namespace

void AddCommunities(std::vector<Algorithm>& all) {
  using enum Parameter::Type;
  const std::vector<Result> results = {{"vertex"}, {"community"}};
  all.push_back({.name = "label_propagation",
                 .iri = CrayAlgorithm("community_detection_LP"),
                 .shape = Shape::kWeighted,
                 .orders_by_name = true,
                 .parameters = {{"steps", kInteger, 20}},
                 .results = results,
                 .run = LabelPropagation});
  all.push_back({.name = "louvain",
                 .shape = Shape::kWeighted,
                 .parameters = {{"steps", kInteger, kLouvainLevels}},
                 .results = results,
                 .run = [](Worker& worker) { LouvainAfter(worker, 0); }});
  all.push_back(
      {.name = "community_detection_PLM",
       .iri = CrayAlgorithm("community_detection_PLM"),
       .shape = Shape::kWeighted,
       .parameters = {{"steps", kInteger, kLouvainLevels}, {"propagation_steps", kInteger}},
       .results = results,
       .run = LouvainAfterPropagation});
}

}  // namespace hopgraph::analytics
