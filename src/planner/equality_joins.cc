#include "planner/equality_joins.h"

#include <algorithm>
#include <iterator>
#include <list>

#include "plan/functions.h"
#include "planner/scope.h"

namespace hopgraph {
namespace {

// Each link nests the joins before it one level deeper.
constexpr size_t kMaxEqualityLinks = 32;

// Joins that are connected by their variables, and the filters that need no others.
struct Component {
  std::vector<Clause> clauses;
  Bindings bindings;

  void Absorb(Component other) {
    std::ranges::move(other.clauses, std::back_inserter(clauses));
    bindings.JoinWith(other.bindings);
  }
};
using Components = std::list<Component>;

bool IsEquality(const Clause& clause) {
  if (!IsPlainFilter(clause)) return false;
  const Expression& condition = std::get<Filter>(clause).condition;
  return (condition.op == Op::kEqual || condition.op == Op::kSameTerm) &&
         !Mentioned(condition.arguments[0]).empty() && !Mentioned(condition.arguments[1]).empty();
}

Components Connect(std::span<const Clause> joins) {
  Components components;
  for (const Clause& join : joins) {
    Component joined{{join}, BindingsOf(join)};
    const VarSet mentioned = Mentioned(join);
    for (auto other = components.begin(); other != components.end();) {
      if (!other->bindings.possible.Intersects(mentioned)) {
        ++other;
        continue;
      }
      other->Absorb(std::move(joined));
      joined = std::move(*other);
      other = components.erase(other);
    }
    components.push_back(std::move(joined));
  }
  return components;
}

Components::iterator Binder(Components& components, const Expression& expression) {
  const VarSet variables = Mentioned(expression);
  return std::ranges::find_if(components, [&](const Component& component) {
    return variables.Within(component.bindings.certain);
  });
}

// Makes the component one join that also binds the keys.
void AddKeys(Component& component, Var key, Var fine_key, Op equality, const Expression& side) {
  if (equality == Op::kEqual) {
    Expression call{.op = Op::kCall,
                    .arguments = {side},
                    .constant = OwnedTerm(Kind::kString, function::kEqualityKey)};
    component.clauses.emplace_back(Bind{key, call});
    call.arguments.push_back(Expression::Constant(OwnedTerm(Term::Boolean(true))));
    component.clauses.emplace_back(Bind{fine_key, std::move(call)});
  } else {
    component.clauses.emplace_back(Bind{key, side});
  }
  Clause join = Join{{std::exchange(component.clauses, {})}};
  component.clauses.push_back(std::move(join));
}

}  // namespace

void JoinOnEqualities(Relation& relation, PlanningContext& context) {
  std::vector<Clause>& clauses = relation.clauses;
  for (Clause& clause : clauses) {
    Join* subquery = std::get_if<Join>(&clause);
    if (subquery != nullptr && std::ranges::any_of(subquery->right.clauses, IsModifier)) {
      JoinOnEqualities(subquery->right, context);
    }
  }
  const auto joins_end = std::ranges::find_if_not(clauses, IsJoin);
  const auto filters_end = std::find_if_not(joins_end, clauses.end(), [](const Clause& clause) {
    return std::holds_alternative<Filter>(clause);
  });
  const std::span<const Clause> filters(joins_end, filters_end);
  if (std::ranges::none_of(filters, IsEquality)) return;

  Components components = Connect({clauses.begin(), joins_end});
  std::vector<Clause> across;
  for (const Clause& filter : filters) {
    const auto own = Binder(components, std::get<Filter>(filter).condition);
    (own != components.end() && IsPlainFilter(filter) ? own->clauses : across).push_back(filter);
  }
  size_t links = 0;
  for (const Clause& filter : across) {
    if (!IsEquality(filter)) continue;
    const Expression& equality = std::get<Filter>(filter).condition;
    const auto left = Binder(components, equality.arguments[0]);
    const auto right = Binder(components, equality.arguments[1]);
    if (left == components.end() || right == components.end() || left == right) continue;
    const Var key = context.NewVariable();
    const Var fine_key = context.NewVariable();
    AddKeys(*left, key, fine_key, equality.op, equality.arguments[0]);
    AddKeys(*right, key, fine_key, equality.op, equality.arguments[1]);
    left->Absorb(std::move(*right));
    components.erase(right);
    if (++links == kMaxEqualityLinks) break;
  }
  if (links == 0) return;

  Component all;
  for (Component& component : components) all.Absorb(std::move(component));
  std::ranges::stable_partition(all.clauses, IsJoin);
  std::ranges::move(across, std::back_inserter(all.clauses));
  std::move(filters_end, clauses.end(), std::back_inserter(all.clauses));
  clauses = std::move(all.clauses);
}

}  // namespace hopgraph
