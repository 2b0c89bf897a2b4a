#include "planner/rewrite.h"

#include <algorithm>
#include <iterator>

#include "expr/evaluator.h"
#include "plan/pipeline.h"
#include "planner/index_searches.h"
#include "planner/scope.h"

namespace hopgraph {
namespace {

using Clauses = std::vector<Clause>;

// Each filter is a step of its own, so conjunctions are split only up to this many clauses.
constexpr size_t kMaxSplitClauses = 256;

Expression IsAmong(const Operand& needle, const std::vector<OwnedTerm>& terms) {
  Expression in{.op = Op::kIn};
  const Var* variable = std::get_if<Var>(&needle);
  in.arguments.push_back(variable != nullptr ? Expression::Variable(*variable)
                                             : Expression::Constant(std::get<OwnedTerm>(needle)));
  for (const OwnedTerm& term : terms) in.arguments.push_back(Expression::Constant(term));
  return in;
}

// One graph needs no merging, which lets a scan go straight to it. Not for a whole path: one of no
// steps matches in a merge even if that graph does not exist.
GraphScope Simplified(GraphScope scope) {
  if (scope.type != GraphScope::Type::kMerged || scope.among->size() != 1) return scope;
  return {.type = GraphScope::Type::kNamed, .name = scope.among->front()};
}

void AppendConjuncts(Expression condition, Clauses& out) {
  if (condition.op != Op::kAnd) {
    out.emplace_back(Filter{std::move(condition)});
    return;
  }
  std::vector<Expression>& conjuncts = condition.arguments;
  auto rest = conjuncts.begin();
  while (rest != conjuncts.end() &&
         (out.size() < kMaxSplitClauses || rest + 1 == conjuncts.end())) {
    AppendConjuncts(std::move(*rest++), out);
  }
  conjuncts.erase(conjuncts.begin(), rest);
  if (!conjuncts.empty()) out.emplace_back(Filter{std::move(condition)});
}

void RewritePatternsIn(Expression& expression, PlanningContext& context) {
  for (Expression& argument : expression.arguments) RewritePatternsIn(argument, context);
  if (!expression.pattern) return;
  auto pattern = std::make_shared<Relation>(*expression.pattern);
  Rewrite(*pattern, context);
  expression.pattern = std::move(pattern);
}

void AppendJoin(Relation right, PlanningContext& context, Clauses& out) {
  Rewrite(right, context);
  if (context.optimize) {
    // What a bare projection hides has numbers of its own, so nothing outside can see it anyway.
    Clauses& clauses = right.clauses;
    if (std::ranges::count_if(clauses, IsModifier) == 1 &&
        std::holds_alternative<Project>(clauses.back())) {
      clauses.pop_back();
    }
    if (MeansTheSameAmongJoins(right)) {
      std::ranges::move(clauses, std::back_inserter(out));
      return;
    }
  }
  out.emplace_back(Join{std::move(right)});
}

Clauses Lower(Clauses clauses, PlanningContext& context) {
  Clauses out;
  out.reserve(clauses.size());
  const auto lower = Overloaded{
      [&](TriplePattern& pattern) {
        pattern.graph = Simplified(std::move(pattern.graph));
        out.emplace_back(std::move(pattern));
      },
      [&](PathPattern& pattern) { LowerPath(pattern, context, out); },
      [&](NamedGraphs& graphs) { LowerNamedGraphs(graphs.graph, context, out); },
      [&](Join& join) { AppendJoin(std::move(join.right), context, out); },
      [&](Union& alternatives) {
        for (Relation& branch : alternatives.branches) Rewrite(branch, context);
        out.emplace_back(std::move(alternatives));
      },
      [&](Optional& optional) {
        Rewrite(optional.right, context);
        for (Expression& condition : optional.conditions) RewritePatternsIn(condition, context);
        out.emplace_back(std::move(optional));
      },
      [&](Minus& minus) {
        Rewrite(minus.right, context);
        out.emplace_back(std::move(minus));
      },
      [&](Filter& filter) {
        RewritePatternsIn(filter.condition, context);
        AppendConjuncts(std::move(filter.condition), out);
      },
      [&](Bind& bind) {
        RewritePatternsIn(bind.value, context);
        out.emplace_back(std::move(bind));
      },
      [&](auto& other) { out.emplace_back(std::move(other)); },
  };
  for (Clause& clause : clauses) std::visit(lower, clause);
  return out;
}

// Moves each join up past the filters, binds, optionals and minuses that it commutes with. It
// passes a bind or an optional only to join rows that it is connected with.
Clauses HoistJoins(Clauses clauses) {
  struct Run {
    Clauses joins;
    Bindings after_joins;
    std::optional<Clause> closer;  // The clause that ends the run.
    VarSet uncertain;              // What that mentions and the rows before it need not bind.
    bool fixed = false;
  };
  std::vector<Run> runs(1);
  Bindings bindings;
  for (Clause& clause : clauses) {
    if (!IsJoin(clause)) {
      Run& run = runs.back();
      run.uncertain = Mentioned(clause) - bindings.certain;
      run.fixed = IsModifier(clause) || IsVolatile(Relation{{clause}});
      bindings.Apply(clause);
      run.closer = std::move(clause);
      runs.emplace_back().after_joins = bindings;
      continue;
    }
    const Bindings own = BindingsOf(clause);
    size_t target = runs.size() - 1;
    while (target > 0 && !std::holds_alternative<Service>(clause)) {
      const Run& before = runs[target - 1];
      const bool worthwhile = std::holds_alternative<Filter>(*before.closer) ||
                              own.possible.Intersects(before.after_joins.certain);
      if (before.fixed || !worthwhile || own.possible.Intersects(before.uncertain)) break;
      --target;
    }
    for (size_t i = target; i < runs.size(); ++i) runs[i].after_joins.JoinWith(own);
    bindings.JoinWith(own);
    runs[target].joins.push_back(std::move(clause));
  }
  Clauses out;
  for (Run& run : runs) {
    std::ranges::move(run.joins, std::back_inserter(out));
    if (run.closer) out.push_back(*std::move(run.closer));
  }
  return out;
}

// Sorting after DISTINCT, where that is the same, lets a LIMIT bound the sort.
void SortLast(Clauses& clauses) {
  for (auto at = clauses.begin(); clauses.end() - at >= 3; ++at) {
    const Project* project = std::get_if<Project>(&at[1]);
    if (std::holds_alternative<Sort>(at[0]) && project != nullptr &&
        std::holds_alternative<Distinct>(at[2]) &&
        Mentioned(at[0]).Within(VarSet(project->variables))) {
      std::rotate(at, at + 1, at + 3);
    }
  }
}

}  // namespace

void Rewrite(Relation& relation, PlanningContext& context) {
  Clauses& clauses = relation.clauses;
  clauses = Lower(std::move(clauses), context);
  if (!context.optimize) return;
  if (!std::ranges::is_partitioned(clauses, IsJoin)) clauses = HoistJoins(std::move(clauses));
  SortLast(clauses);
  InlineConversions(clauses);
}

void LowerPath(const PathPattern& pattern, PlanningContext& context, std::vector<Clause>& out) {
  const auto& [subject, path, object, graph] = pattern;
  switch (path.type) {
    case Path::Type::kLink:
      out.emplace_back(TriplePattern{subject, path.predicates[0], object, Simplified(graph)});
      return;
    case Path::Type::kNegatedSet: {
      const Var predicate = context.NewVariable();
      out.emplace_back(TriplePattern{subject, predicate, object, Simplified(graph)});
      out.emplace_back(
          Filter{{.op = Op::kNot, .arguments = {IsAmong(predicate, path.predicates)}}});
      return;
    }
    case Path::Type::kInverse:
      LowerPath({object, path.parts[0], subject, graph}, context, out);
      return;
    case Path::Type::kSequence: {
      Operand from = subject;
      for (const Path& part : path.parts) {
        const Operand to = &part == &path.parts.back() ? object : context.NewVariable();
        LowerPath({std::exchange(from, to), part, to, graph}, context, out);
      }
      return;
    }
    case Path::Type::kAlternative: {
      Union alternatives;
      for (const Path& part : path.parts) {
        LowerPath({subject, part, object, graph}, context,
                  alternatives.branches.emplace_back().clauses);
      }
      out.emplace_back(std::move(alternatives));
      return;
    }
    case Path::Type::kZeroOrOne:
    case Path::Type::kZeroOrMore:
    case Path::Type::kOneOrMore:
      out.emplace_back(pattern);
      return;
  }
}

void LowerNamedGraphs(const GraphScope& scope, PlanningContext& context, std::vector<Clause>& out) {
  if (const Var* graph = std::get_if<Var>(&scope.name);
      graph != nullptr && !context.lists_empty_graphs) {
    const TriplePattern any{context.NewVariable(), context.NewVariable(), context.NewVariable(),
                            scope};
    out.emplace_back(Join{{{any, Project{{*graph}}, Distinct{}}}});
    return;
  }
  out.emplace_back(TriplePattern{scope.name, OwnedTerm(Term::Node(kGraphRegistry)),
                                 OwnedTerm(Term::Boolean(true))});
  if (scope.among) out.emplace_back(Filter{IsAmong(scope.name, *scope.among)});
}

}  // namespace hopgraph
