#include "planner/anchors.h"

#include <algorithm>
#include <optional>

#include "catalog/schema.h"
#include "plan/children.h"
#include "planner/cardinality.h"
#include "planner/scope.h"
#include "planner/walk.h"

namespace hopgraph {
namespace {

// The ends by which a pattern can be looked up.
struct Ways {
  void Add(const Operand& end) {
    if (const Var* variable = std::get_if<Var>(&end)) {
      variables.Add(*variable);
    } else {
      anchored = true;
    }
  }
  bool OpenTo(const VarSet& bound) const { return anchored || variables.Intersects(bound); }

  bool anchored = false;
  VarSet variables;
};

bool IsGivenLiteral(const Operand& operand, const VarSet& literals) {
  const Var* variable = std::get_if<Var>(&operand);
  return variable != nullptr ? literals.Has(*variable)
                             : std::get<OwnedTerm>(operand).get().is_literal();
}

// The schema binds only the default graph.
bool HasUniqueObjects(const TriplePattern& pattern, const PlanningContext& context) {
  const auto* predicate = std::get_if<OwnedTerm>(&pattern.predicate);
  if (predicate == nullptr || predicate->kind() != Kind::kNode ||
      pattern.graph.type != GraphScope::Type::kDefault) {
    return false;
  }
  const auto tablet = context.tablets.find(predicate->get().payload);
  return tablet != context.tablets.end() && tablet->second.schema != nullptr &&
         tablet->second.schema->unique;
}

Ways WaysOf(const TriplePattern& pattern, const VarSet& literals, const PlanningContext& context) {
  Ways ways;
  ways.Add(pattern.subject);
  if (!IsGivenLiteral(pattern.object, literals) || HasUniqueObjects(pattern, context)) {
    ways.Add(pattern.object);
  }
  return ways;
}

Ways WaysOf(const Relation& relation, const PlanningContext& context);

Ways WaysOf(const Clause& clause, const PlanningContext& context) {
  const VarSet& literals = context.given_literals;
  Ways ways;
  const auto start_from = [&](const VarSet& given) { ways.anchored = !given.Within(literals); };
  std::visit(Overloaded{
                 [&](const TriplePattern& pattern) { ways = WaysOf(pattern, literals, context); },
                 [&](const PathPattern& pattern) {
                   ways.Add(pattern.subject);
                   if (!IsGivenLiteral(pattern.object, literals)) ways.Add(pattern.object);
                 },
                 [&](const Values&) { start_from(BindingsOf(clause).certain); },
                 [&](const Bind&) { start_from(BindingsOf(clause).certain); },
                 [&](const Filter& filter) {
                   const std::optional<Values> values = AsValues(filter.condition);
                   if (values) start_from(VarSet(values->variables));
                 },
                 [&](const Join& nested) { ways = WaysOf(nested.right, context); },
                 [&](const Union& alternatives) {
                   ways.anchored = true;
                   for (const Relation& branch : alternatives.branches) {
                     const Ways own = WaysOf(branch, context);
                     if (own.anchored) continue;
                     const bool first = std::exchange(ways.anchored, false);
                     ways.variables = first ? own.variables : ways.variables & own.variables;
                   }
                 },
                 [](const auto&) {},
             },
             clause);
  return ways;
}

// It takes the patterns to be connected, so that a way into one leads to all.
Ways WaysOf(const Relation& relation, const PlanningContext& context) {
  // A subquery is blind to the rows around it, so waiting for them would not help it.
  Ways ways{.anchored = std::ranges::any_of(relation.clauses, IsModifier)};
  VarSet given;
  for (const Clause& clause : relation.clauses) {
    const Ways own = WaysOf(clause, context);
    ways.anchored |= own.anchored;
    ways.variables |= own.variables;
    if (std::holds_alternative<Values>(clause)) given |= BindingsOf(clause).certain;
  }
  ways.anchored = ways.OpenTo(given);
  return ways;
}

void AddGivenLiterals(const Values& values, VarSet& literals) {
  constexpr KindSet kOthers = KindBit(Kind::kUnbound) | KindBit(Kind::kNode) | KindBit(Kind::kName);
  for (size_t i = 0; i < values.variables.size(); ++i) {
    if ((values.columns[i].kinds() & ~kOthers) != 0) literals.Add(values.variables[i]);
  }
}

void AddGivenLiterals(const Relation& relation, VarSet& literals) {
  for (const Clause& clause : relation.clauses) {
    if (const auto* values = std::get_if<Values>(&clause)) {
      AddGivenLiterals(*values, literals);
    } else if (const auto* filter = std::get_if<Filter>(&clause)) {
      if (const auto allowed = AsValues(filter->condition)) AddGivenLiterals(*allowed, literals);
    } else if (const auto* bind = std::get_if<Bind>(&clause)) {
      const Expression& value = bind->value;
      if (value.op == Op::kVariable ? literals.Has(value.variable)
                                    : value.constant.get().is_literal()) {
        literals.Add(bind->variable);
      }
    }
    ForEachChild(clause, [&](const Relation& child) { AddGivenLiterals(child, literals); });
  }
}

// What is sure of the rows at some point of a plan.
struct SureRows {
  VarSet bound;
  bool none = false;  // As after a pattern whose predicate has no statements.
};

class ScanFinder {
 public:
  explicit ScanFinder(const PlanningContext& context)
      : context_(context), literals_(context.given_literals) {}

  const Step* scan() const { return scan_; }

  SureRows Follow(const Pipeline& pipeline, SureRows rows) {
    for (const Step& step : pipeline.steps) {
      const bool anchored =
          std::visit([&](const auto& action) { return this->Pass(action, rows); }, step.action);
      if (!anchored && scan_ == nullptr) scan_ = &step;
      rows.bound &= VarSet(step.outputs);
    }
    return rows;
  }

 private:
  // These update `rows`, and return whether the step itself is anchored.
  bool Pass(const Match& match, SureRows& rows) const {
    return Pass(std::span(&match.pattern, 1), rows);
  }
  bool Pass(const Intersection& step, SureRows& rows) const {
    return Pass(std::span(step.patterns), rows);
  }
  bool Pass(std::span<const TriplePattern> patterns, SureRows& rows) const {
    const bool anchored = std::ranges::any_of(patterns, [&](const TriplePattern& pattern) {
      return WaysOf(pattern, literals_, context_).OpenTo(rows.bound);
    });
    for (const TriplePattern& pattern : patterns) rows.bound |= Mentioned(pattern);
    return anchored || rows.none;
  }

  bool Pass(const HashJoin& join, SureRows& rows) {
    if (const auto* build = std::get_if<Pipeline>(&join.table)) {
      const SureRows table = Follow(*build, {});
      rows.bound |= table.bound;
      rows.none |= table.none;
    } else if (const auto* values = std::get_if<Values>(&join.table)) {
      rows.bound |= BindingsOf(Clause(*values)).certain;
      rows.none |= values->rows == 0;
    }
    return true;
  }

  bool Pass(const Correlate& correlate, SureRows& rows) {
    Follow(correlate.right, rows);
    return true;
  }

  bool Pass(const Branches& fork, SureRows& rows) {
    SureRows all{.none = true};
    for (const Pipeline& branch : fork.branches) {
      const SureRows own = Follow(branch, rows);
      if (own.none) continue;
      all.bound = std::exchange(all.none, false) ? own.bound : all.bound & own.bound;
    }
    rows = std::move(all);
    return true;
  }

  // Every row binds the source.
  bool Pass(const Closure& closure, SureRows& rows) {
    const bool from_literal = IsGivenLiteral(closure.source, literals_);
    if (from_literal) literals_.Add(closure.from);
    SureRows frontier{.none = rows.none};
    frontier.bound.Add(closure.from);
    if (closure.graph) frontier.bound.Add(*closure.graph);
    Follow(closure.edge, frontier);
    if (const Var* target = std::get_if<Var>(&closure.target)) {
      rows.bound.Add(*target);
      if (from_literal && closure.reflexive) literals_.Add(*target);
    }
    return true;
  }

  static bool Pass(const Filter& filter, SureRows& rows) {
    rows.none |= filter.condition.op == Op::kConstant &&
                 filter.condition.constant.get() == Term::Boolean(false);
    return true;
  }

  static bool Pass(const Bind& bind, SureRows& rows) {
    Bindings bindings{.certain = std::move(rows.bound)};
    bindings.Apply(bind);
    rows.bound = std::move(bindings.certain);
    return true;
  }

  // Without keys it makes a row of none.
  static bool Pass(const Group& group, SureRows& rows) {
    rows.none &= !group.keys.empty();
    return true;
  }

  static bool Pass(const Invoke& /*call*/, SureRows& /*rows*/) { return false; }

  // Each is named, so that a new kind of step cannot pass unseen.
  template <OneOf<Compact, Project, Deduplicate, Shortlist, TopSort, Slice> Action>
  static bool Pass(const Action& /*action*/, SureRows& /*rows*/) {
    return true;
  }
  static bool Pass(const Hop& /*hop*/, SureRows& /*rows*/) { return false; }

  const PlanningContext& context_;
  VarSet literals_;
  const Step* scan_ = nullptr;
};

}  // namespace

VarSet GivenLiterals(const Relation& relation) {
  VarSet literals;
  AddGivenLiterals(relation, literals);
  return literals;
}

VarSet WaysInto(const Clause& join, const PlanningContext& context) {
  const Ways ways = WaysOf(join, context);
  return ways.anchored ? VarSet() : ways.variables;
}

const Step* FindScan(const Pipeline& pipeline, const PlanningContext& context) {
  ScanFinder finder(context);
  finder.Follow(pipeline, {});
  return finder.scan();
}

}  // namespace hopgraph
