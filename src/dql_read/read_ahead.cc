#include "dql_read/read_ahead.h"

#include <algorithm>
#include <optional>

#include "dql_read/level.h"
#include "planner/anchoring.h"

namespace hopgraph::dql {
namespace {

// Reading ahead reads edges twice, which costs less than their plans only in a long run of small
// levels. A repeated path also gives each node once for every source that reaches it.
constexpr size_t kLeastDepth = 64;
constexpr size_t kMostWidth = 8;

// An expansion goes by the types of a whole level, and a facet variable sums in the order of
// levels.
bool DependsOnLevels(const Field& field) {
  const auto is_summed = [](const FacetRequest& facet) { return !facet.variable.empty(); };
  return field.type == Field::Type::kExpand || std::ranges::any_of(field.facets, is_summed);
}

}  // namespace

bool ShouldReadAhead(Session& session, const Field& block, size_t depth, size_t width) {
  if (depth < kLeastDepth || width == 0 || width > kMostWidth) return false;
  // Variables alone do not tell the level of a node. A fan-out budget would pay for both reads.
  return !IsShown(block) && !block.cascade && !block.recurse->loop &&
         block.recurse->depth.value_or(0) == 0 &&
         std::ranges::none_of(block.children, DependsOnLevels) &&
         Anchoring::Of(session.engine().context()) == nullptr;
}

StatusOr<Column> ReadAhead(Session& session, const Field& block, std::span<const NodeId> nodes) {
  Path step{.type = Path::Type::kAlternative};
  // A path could reach a literal and go on backwards from it, which DQL cannot. So all predicates
  // that may have literals go in one direction.
  std::optional<bool> mixed_in_reverse;
  for (const Field& field : block.children) {
    if (field.type != Field::Type::kAttribute || IsFiltered(field) || IsPaged(field)) continue;
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(field.attribute));
    if (!predicate->may_link() || !field.attribute.languages.empty()) continue;
    if (predicate->open || predicate->converts()) {
      if (mixed_in_reverse == !field.attribute.reverse) continue;
      mixed_in_reverse = field.attribute.reverse;
    }
    const Path link{.predicates = {predicate->term}};
    step.parts.push_back(field.attribute.reverse ? Path{Path::Type::kInverse, {}, {link}} : link);
  }
  if (step.parts.empty()) return Column();
  PlanBuilder plan;
  const Sources sources = AddSources(nodes, plan);
  const Var reached = plan.NewVariable();
  const Path& repeated = step.parts.size() == 1 ? step.parts[0] : step;
  plan.Add(PathPattern{sources.node, {Path::Type::kOneOrMore, {}, {repeated}}, reached});
  plan.Add(Project{{reached}});
  if (nodes.size() > 1) plan.Add(Distinct{});
  HG_ASSIGN_OR_RETURN(std::vector<Column> table, session.Run(std::move(plan), {reached}));
  return std::move(table[0]);
}

}  // namespace hopgraph::dql
