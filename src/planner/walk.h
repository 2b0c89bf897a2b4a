// Visits every variable and constant in a part of a query, at any depth. `visit` is called with a
// Var, an OwnedTerm or a Column, each const if the part is.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#include "plan/relation.h"

namespace hopgraph {

template <class T, class... Candidates>
concept OneOf = (std::same_as<std::remove_const_t<T>, Candidates> || ...);

template <class Part, class Visitor>
void Walk(Part& part, Visitor& visit) {
  const auto walk = [&](auto&... parts) { (Walk(parts, visit), ...); };
  if constexpr (OneOf<Part, Var, OwnedTerm, Column>) {
    visit(part);
  } else if constexpr (requires { part.begin(); }) {
    for (auto& element : part) walk(element);
  } else if constexpr (OneOf<Part, Operand, Clause>) {
    std::visit(walk, part);
  } else if constexpr (OneOf<Part, Expression>) {
    if (part.op == Op::kVariable) walk(part.variable);
    if (part.op == Op::kConstant) walk(part.constant);
    walk(part.arguments);
    if (!part.pattern) return;
    if constexpr (std::is_const_v<Part>) {
      walk(*part.pattern);
    } else {
      auto copy = std::make_shared<Relation>(*part.pattern);
      walk(*copy);
      part.pattern = std::move(copy);
    }
  } else if constexpr (OneOf<Part, GraphScope>) {
    if (part.type == GraphScope::Type::kNamed || part.type == GraphScope::Type::kFacets) {
      walk(part.name);
    }
    if (part.among) walk(*part.among);
  } else if constexpr (OneOf<Part, Relation>) {
    walk(part.clauses);
  } else if constexpr (OneOf<Part, Path>) {
    walk(part.predicates, part.parts);
  } else if constexpr (OneOf<Part, TriplePattern>) {
    walk(part.subject, part.predicate, part.object, part.graph);
  } else if constexpr (OneOf<Part, PathPattern>) {
    walk(part.subject, part.path, part.object, part.graph);
  } else if constexpr (OneOf<Part, NamedGraphs>) {
    walk(part.graph);
  } else if constexpr (OneOf<Part, Values>) {
    walk(part.variables, part.columns);
  } else if constexpr (OneOf<Part, Join>) {
    walk(part.right);
  } else if constexpr (OneOf<Part, Union>) {
    walk(part.branches);
  } else if constexpr (OneOf<Part, Service>) {
    walk(part.endpoint, part.variables);
  } else if constexpr (OneOf<Part, Optional>) {
    walk(part.right, part.conditions);
  } else if constexpr (OneOf<Part, Minus>) {
    walk(part.right, part.ignored);
  } else if constexpr (OneOf<Part, Filter>) {
    walk(part.condition);
  } else if constexpr (OneOf<Part, Bind>) {
    walk(part.variable, part.value);
  } else if constexpr (OneOf<Part, Aggregate>) {
    walk(part.arguments, part.result);
  } else if constexpr (OneOf<Part, Group>) {
    walk(part.keys, part.aggregates);
  } else if constexpr (OneOf<Part, Invoke>) {
    walk(part.arguments, part.statements, part.results);
  } else if constexpr (OneOf<Part, Project>) {
    walk(part.variables);
  } else if constexpr (OneOf<Part, SortKey>) {
    walk(part.variable);
  } else if constexpr (OneOf<Part, Sort>) {
    walk(part.keys);
  } else if constexpr (OneOf<Part, Slice>) {
    walk(part.partition);
  } else {
    static_assert(OneOf<Part, Distinct>);
  }
}

}  // namespace hopgraph
