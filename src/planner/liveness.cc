#include "planner/liveness.h"

#include <array>
#include <ranges>

#include "base/status.h"
#include "planner/scope.h"

namespace hopgraph {
namespace {

void AddIfVariable(const Operand& operand, VarSet& variables) {
  if (const Var* variable = std::get_if<Var>(&operand)) variables.Add(*variable);
}

// Turns what is read after a step into what is read before it.
struct ReadBefore {
  VarSet& live;

  void operator()(const Match& match) const { live |= Mentioned(match.pattern); }
  void operator()(const Intersection& intersection) const {
    for (const TriplePattern& pattern : intersection.patterns) live |= Mentioned(pattern);
    for (const TriplePattern& pattern : intersection.excluded_patterns) live |= Mentioned(pattern);
    live |= VarSet(intersection.excluded_terms);
  }
  void operator()(HashJoin& join) const {
    live |= VarSet(join.shared);
    if (auto* build = std::get_if<Pipeline>(&join.table)) PruneColumns(*build, live);
    if (auto* service = std::get_if<Service>(&join.table)) AddIfVariable(service->endpoint, live);
  }
  void operator()(Correlate& correlate) const {
    VarSet wanted;
    if (correlate.mode == Correlate::Mode::kOptional) {
      wanted = VarSet(correlate.results) & live;
      correlate.results = wanted.List();
    }
    wanted.Add(correlate.row_number);
    VarSet inputs = PruneColumns(correlate.right, wanted);
    inputs.Remove(correlate.row_number);
    correlate.inputs = inputs.List();
    live |= inputs;
  }
  void operator()(Branches& fork) const {
    VarSet inputs;
    for (Pipeline& branch : fork.branches) inputs |= PruneColumns(branch, live);
    live = std::move(inputs);
  }
  void operator()(Closure& closure) const {
    VarSet wanted(std::array{closure.to, closure.row_number});
    if (closure.graph) {
      wanted.Add(*closure.graph);
      live.Add(*closure.graph);
    }
    PruneColumns(closure.edge, wanted);
    AddIfVariable(closure.source, live);
    AddIfVariable(closure.target, live);
  }
  void operator()(const Filter& filter) const { live |= Mentioned(filter.condition); }
  void operator()(const Bind& bind) const {
    live.Remove(bind.variable);
    live |= Mentioned(bind.value);
  }
  void operator()(const Group& group) const {
    live = VarSet(group.keys);
    for (const Aggregate& aggregate : group.aggregates) live |= VarSet(aggregate.arguments);
  }
  void operator()(const Invoke& call) const {
    VarSet read;
    for (const auto& statement : call.statements) {
      for (const Operand& operand : statement) AddIfVariable(operand, read);
    }
    live = read;
  }
  void operator()(const Project& project) const { live &= VarSet(project.variables); }
  void operator()(const Deduplicate& deduplicate) const { live |= VarSet(deduplicate.variables); }
  void operator()(const Shortlist& shortlist) const { live.Add(shortlist.key.variable); }
  void operator()(const TopSort& sort) const {
    for (const SortKey& key : sort.keys) live.Add(key.variable);
  }
  void operator()(const Slice& slice) const { live |= VarSet(slice.partition); }
  void operator()(const Compact& /*compact*/) const {}
  void operator()(const Hop& /*hop*/) const { HG_CHECK(!"hops are placed after pruning"); }
};

}  // namespace

VarSet PruneColumns(Pipeline& pipeline, VarSet live) {
  for (Step& step : std::views::reverse(pipeline.steps)) {
    const Bind* bind = std::get_if<Bind>(&step.action);
    if (bind != nullptr && !live.Has(bind->variable)) {
      step.action = Project{step.outputs};
    }
    live &= VarSet(step.outputs);
    step.outputs = live.List();
    std::visit(ReadBefore{live}, step.action);
  }
  // The step before a projection now outputs no more than that keeps.
  std::erase_if(pipeline.steps,
                [](const Step& step) { return std::holds_alternative<Project>(step.action); });
  return live;
}

}  // namespace hopgraph
