#include "planner/intersections.h"

namespace hopgraph {
namespace {

bool IsCertain(const Operand& operand, const Frame& frame) {
  const Var* variable = std::get_if<Var>(&operand);
  return variable == nullptr || frame.bindings.certain.Has(*variable);
}

// If the pattern leads from a bound term to a variable that no row binds: that variable.
std::optional<Var> FreeEnd(const TriplePattern& pattern, const Frame& frame) {
  const bool forward = IsCertain(pattern.subject, frame);
  const Var* variable = std::get_if<Var>(forward ? &pattern.object : &pattern.subject);
  if (variable == nullptr || frame.bindings.possible.Has(*variable) ||
      !(forward || IsCertain(pattern.object, frame))) {
    return std::nullopt;
  }
  return *variable;
}

// The pattern of a clause, if it leads to the intersection's variable on its server.
const TriplePattern* LeadingTo(const Intersection& intersection, const Clause& clause,
                               const Frame& frame, const PlanningContext& context) {
  const TabletInfo* tablet = context.PlainTablet(clause);
  if (tablet == nullptr || !tablet->shares.empty() || tablet->server != intersection.server)
    return nullptr;
  const auto& pattern = std::get<TriplePattern>(clause);
  if (FreeEnd(pattern, frame) != intersection.variable) return nullptr;
  // For many rows, probing each candidate beats searching one long constant list again and again.
  const bool constant = std::holds_alternative<OwnedTerm>(pattern.subject) ||
                        std::holds_alternative<OwnedTerm>(pattern.object);
  return constant && !intersection.patterns.empty() && frame.estimate.rows > 2 ? nullptr : &pattern;
}

// Takes in `?variable != term` or NOT EXISTS of one pattern, or returns false. The variable is
// bound only to nodes, so it equals nothing but itself.
bool Exclude(const Expression& condition, const Frame& frame, const PlanningContext& context,
             Intersection& intersection) {
  const std::vector<Expression>& arguments = condition.arguments;
  if (condition.op == Op::kNot && arguments[0].op == Op::kExists) {
    const std::vector<Clause>& clauses = arguments[0].pattern->clauses;
    const TriplePattern* pattern =
        clauses.size() == 1 ? LeadingTo(intersection, clauses[0], frame, context) : nullptr;
    if (pattern != nullptr) intersection.excluded_patterns.push_back(*pattern);
    return pattern != nullptr;
  }
  if (condition.op != Op::kNotEqual) return false;
  const auto is_variable = [&](const Expression& side) {
    return side.op == Op::kVariable && side.variable == intersection.variable;
  };
  if (is_variable(arguments[0]) == is_variable(arguments[1])) return false;
  const Expression& other = arguments[is_variable(arguments[0]) ? 1 : 0];
  if (other.op != Op::kVariable || !frame.bindings.certain.Has(other.variable)) return false;
  intersection.excluded_terms.emplace_back(other.variable);
  return true;
}

}  // namespace

std::optional<Intersection> LeadingIntersection(std::span<const Clause* const> joins,
                                                PendingFilters& filters, const Frame& frame,
                                                const PlanningContext& context) {
  const TabletInfo* tablet = context.PlainTablet(*joins[0]);
  const std::optional<Var> variable =
      tablet != nullptr ? FreeEnd(std::get<TriplePattern>(*joins[0]), frame) : std::nullopt;
  if (!variable) return std::nullopt;
  Intersection intersection{*variable, {}, tablet->server};
  bool only_nodes = false;
  for (const Clause* join : joins) {
    const TriplePattern* pattern = LeadingTo(intersection, *join, frame, context);
    if (pattern == nullptr) break;
    only_nodes = only_nodes || pattern->subject == Operand(*variable);
    intersection.patterns.push_back(*pattern);
  }
  if (!only_nodes) return std::nullopt;
  bool worthwhile = intersection.patterns.size() > 1;
  for (PendingFilter& filter : filters) {
    // The filter must see, where it is written, every variable that it names.
    if (filter.done || !filter.required.Has(*variable) ||
        !Mentioned(*filter.condition).Within(filter.required))
      continue;
    filter.done = Exclude(*filter.condition, frame, context, intersection);
    worthwhile = worthwhile || filter.done;
  }
  return worthwhile ? std::optional(std::move(intersection)) : std::nullopt;
}

}  // namespace hopgraph
