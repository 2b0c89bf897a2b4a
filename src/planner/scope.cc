#include "planner/scope.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/pipeline.h"
#include "planner/walk.h"

namespace hopgraph {
namespace {

template <class Part>
VarSet VariablesIn(const Part& part) {
  VarSet variables;
  auto visit = Overloaded{[&](Var variable) { variables.Add(variable); }, [](const auto&) {}};
  Walk(part, visit);
  return variables;
}

Bindings BindingsOf(const Values& values) {
  Bindings bindings{.possible = VarSet(values.variables)};
  for (size_t i = 0; i < values.variables.size(); ++i) {
    if ((values.columns[i].kinds() & KindBit(Kind::kUnbound)) == 0) {
      bindings.certain.Add(values.variables[i]);
    }
  }
  return bindings;
}

Bindings BindingsOf(const Union& alternatives) {
  Bindings bindings;
  for (const Relation& branch : alternatives.branches) {
    const Bindings own = BindingsOf(branch);
    bindings.certain =
        &branch == alternatives.branches.data() ? own.certain : bindings.certain & own.certain;
    bindings.possible |= own.possible;
  }
  return bindings;
}

}  // namespace

void Bindings::Apply(const Clause& clause) {
  const auto bind_all = [&] {
    const VarSet variables = Mentioned(clause);
    JoinWith({variables, variables});
  };
  const auto keep = [&](const std::vector<Var>& variables) {
    certain &= VarSet(variables);
    possible &= VarSet(variables);
  };
  std::visit(Overloaded{
                 [&](const TriplePattern&) { bind_all(); },
                 [&](const PathPattern&) { bind_all(); },
                 [&](const NamedGraphs&) { bind_all(); },
                 [&](const Values& values) { JoinWith(BindingsOf(values)); },
                 [&](const Join& join) { JoinWith(BindingsOf(join.right)); },
                 [&](const Union& alternatives) { JoinWith(BindingsOf(alternatives)); },
                 [&](const Service& service) { possible |= VarSet(service.variables); },
                 [&](const Optional& optional) { possible |= BindingsOf(optional.right).possible; },
                 [&](const Bind& bind) {
                   const Expression& value = bind.value;
                   possible.Add(bind.variable);
                   if ((value.op == Op::kConstant && value.constant.get().bound()) ||
                       (value.op == Op::kVariable && certain.Has(value.variable))) {
                     certain.Add(bind.variable);
                   }
                 },
                 [&](const Group& group) {
                   keep(group.keys);
                   for (const Aggregate& aggregate : group.aggregates) {
                     possible.Add(aggregate.result);
                     if (aggregate.op == AggregateOp::kCount) certain.Add(aggregate.result);
                   }
                 },
                 [&](const Invoke& call) { certain = possible = VarSet(call.results); },
                 [&](const Project& project) { keep(project.variables); },
                 [](const auto&) {},
             },
             clause);
}

Bindings BindingsOf(const Relation& relation) {
  Bindings bindings;
  for (const Clause& clause : relation.clauses) bindings.Apply(clause);
  return bindings;
}

Bindings BindingsOf(const Clause& clause) {
  Bindings bindings;
  bindings.Apply(clause);
  return bindings;
}

VarSet Mentioned(const Clause& clause) { return VariablesIn(clause); }
VarSet Mentioned(const Relation& relation) { return VariablesIn(relation); }
VarSet Mentioned(const Expression& expression) { return VariablesIn(expression); }
VarSet Mentioned(const TriplePattern& pattern) { return VariablesIn(pattern); }

bool IsJoin(const Clause& clause) {
  return std::visit(
      []<class Part>(const Part&) {
        return OneOf<Part, TriplePattern, PathPattern, NamedGraphs, Values, Join, Union, Service>;
      },
      clause);
}

bool IsModifier(const Clause& clause) {
  return std::visit(
      []<class Part>(const Part&) {
        return OneOf<Part, Group, Invoke, Project, Distinct, Sort, Slice>;
      },
      clause);
}

bool HasExists(const Expression& expression) {
  return expression.op == Op::kExists || std::ranges::any_of(expression.arguments, HasExists);
}

bool IsPlainFilter(const Clause& clause) {
  const Filter* filter = std::get_if<Filter>(&clause);
  return filter != nullptr && !HasExists(filter->condition) && !IsVolatile(filter->condition);
}

bool MeansTheSameAmongJoins(const Relation& relation) {
  Bindings bindings;
  for (const Clause& clause : relation.clauses) {
    const Filter* filter = std::get_if<Filter>(&clause);
    if (filter == nullptr ? !IsJoin(clause)
                          : IsVolatile(filter->condition) ||
                                !Mentioned(filter->condition).Within(bindings.certain)) {
      return false;
    }
    bindings.Apply(clause);
  }
  return true;
}

bool IsVolatile(const Relation& relation) {
  const auto any = [](const auto& parts) {
    return std::ranges::any_of(parts, [](const auto& part) { return IsVolatile(part); });
  };
  const auto is_volatile = Overloaded{
      [](const Filter& filter) { return IsVolatile(filter.condition); },
      [](const Bind& bind) { return IsVolatile(bind.value); },
      [](const Join& join) { return IsVolatile(join.right); },
      [](const Minus& minus) { return IsVolatile(minus.right); },
      [&](const Union& alternatives) { return any(alternatives.branches); },
      [&](const Optional& optional) {
        return IsVolatile(optional.right) || any(optional.conditions);
      },
      [](const auto&) { return false; },
  };
  return std::ranges::any_of(relation.clauses,
                             [&](const Clause& clause) { return std::visit(is_volatile, clause); });
}

VarSet Leaks(const Relation& relation, const VarSet& outside, const VarSet& parameters) {
  VarSet leaks;
  Bindings own;
  for (const Clause& clause : relation.clauses) {
    if (!IsJoin(clause)) leaks |= (Mentioned(clause) & outside) - own.certain - parameters;
    const Bind* bind = std::get_if<Bind>(&clause);
    if (bind != nullptr && outside.Has(bind->variable)) leaks.Add(bind->variable);
    own.Apply(clause);
  }
  return leaks;
}

}  // namespace hopgraph
