#include "planner/placement.h"

#include <algorithm>
#include <limits>

#include "base/unique.h"

namespace hopgraph {
namespace {

constexpr ServerId kAnywhere = 0;
constexpr ServerId kCoordinator = std::numeric_limits<ServerId>::max();

// What a step needs, with all that is nested in it.
struct Needs {
  ServerId server = kAnywhere;
  std::vector<NodeId> predicates;
  bool any_predicate = false;

  void AddServer(ServerId other) {
    server = server == kAnywhere || server == other ? other : kCoordinator;
  }
  void AddPattern(const TriplePattern& pattern) {
    if (const auto* constant = std::get_if<OwnedTerm>(&pattern.predicate)) {
      predicates.push_back(constant->get().payload);
    } else {
      any_predicate = true;
    }
  }
  void AddStep(const Step& step) {
    if (const auto* match = std::get_if<Match>(&step.action)) {
      AddServer(match->server);
      AddPattern(match->pattern);
    } else if (const auto* intersection = std::get_if<Intersection>(&step.action)) {
      AddServer(intersection->server);
      for (const TriplePattern& pattern : intersection->patterns) AddPattern(pattern);
      for (const TriplePattern& pattern : intersection->excluded_patterns) AddPattern(pattern);
    } else if (const auto* join = std::get_if<HashJoin>(&step.action)) {
      if (std::holds_alternative<Service>(join->table)) AddServer(kCoordinator);
    } else if (std::holds_alternative<Invoke>(step.action)) {
      AddServer(kCoordinator);
    }
    ForEachNested(step, [&](const Pipeline& nested) {
      for (const Step& inner : nested.steps) AddStep(inner);
    });
  }
};

Step MakeHop(ServerId server, Pipeline fragment) {
  Needs needs;
  for (const Step& step : fragment.steps) needs.AddStep(step);
  std::vector<NodeId>& predicates = needs.predicates;
  if (needs.any_predicate) predicates.clear();
  SortUnique(predicates);
  Step hop{.outputs = fragment.steps.back().outputs,
           .estimated_rows = fragment.steps.back().estimated_rows};
  hop.action = Hop{server, std::move(fragment), std::move(predicates)};
  return hop;
}

void Wrap(Pipeline& pipeline) {
  std::vector<Step> placed;
  Pipeline fragment;
  ServerId server = kCoordinator;
  const auto close_hop = [&] {
    if (!fragment.steps.empty()) placed.push_back(MakeHop(server, std::exchange(fragment, {})));
  };
  for (Step& step : pipeline.steps) {
    Needs needs;
    needs.AddStep(step);
    if (needs.server != kAnywhere && needs.server != server) {
      close_hop();
      server = needs.server;
    }
    if (server == kCoordinator) ForEachNested(step, Wrap);
    (server == kCoordinator ? placed : fragment.steps).push_back(std::move(step));
  }
  close_hop();
  pipeline.steps = std::move(placed);
}

void Number(Pipeline& pipeline, uint32_t& next) {
  for (Step& step : pipeline.steps) {
    step.id = next++;
    ForEachNested(step, [&](Pipeline& nested) { Number(nested, next); });
  }
}

}  // namespace

void PlaceHops(Pipeline& pipeline) {
  Wrap(pipeline);
  uint32_t next = 0;
  Number(pipeline, next);
}

}  // namespace hopgraph
