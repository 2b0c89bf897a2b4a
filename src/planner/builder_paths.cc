#include "planner/builder.h"
#include "planner/rewrite.h"

namespace hopgraph {
namespace {

// SELECT DISTINCT `term`, with the graph if that varies.
Clause DistinctTerms(Relation relation, Var term, std::optional<Var> graph) {
  Project project{{term}};
  if (graph && *graph != term) project.variables.push_back(*graph);
  relation.clauses.emplace_back(std::move(project));
  relation.clauses.emplace_back(Distinct{});
  return Join{std::move(relation)};
}

// Matches `term` once for each statement whose subject or object it is.
Relation Occurrences(Var term, const GraphScope& graph, PlanningContext& context) {
  const Var predicate = context.NewVariable();
  const Var other = context.NewVariable();
  return {{Union{{Relation{{TriplePattern{term, predicate, other, graph}}},
                  Relation{{TriplePattern{other, predicate, term, graph}}}}}}};
}

}  // namespace

void Builder::AddRepetition(const PathPattern& pattern, const VarSet& needed, Frame& frame) {
  if (!Charge(1, frame)) return;
  const Var* subject = std::get_if<Var>(&pattern.subject);
  const Var* object = std::get_if<Var>(&pattern.object);
  const GraphScope& scope = pattern.graph;
  const bool in_default = scope.type == GraphScope::Type::kDefault;
  Closure closure{.reflexive = pattern.path.type != Path::Type::kOneOrMore,
                  .transitive = pattern.path.type != Path::Type::kZeroOrOne,
                  .from = context_.NewVariable(),
                  .to = context_.NewVariable(),
                  .row_number = context_.NewVariable()};
  if (scope.type == GraphScope::Type::kNamed && std::holds_alternative<Var>(scope.name)) {
    closure.graph = std::get<Var>(scope.name);
  }

  // Gives the search its sources. Between two variables, a path of no steps matches only the terms
  // that are in the graph; from a constant, it matches that in every graph.
  const auto certain = [&](const Var* end) { return frame.bindings.certain.Has(*end); };
  Relation sources;
  if (subject != nullptr && object != nullptr && !certain(subject) && !certain(object)) {
    Relation starts;
    if (closure.reflexive) {
      starts = Occurrences(*subject, scope, context_);
    } else {
      LowerPath({*subject, pattern.path.parts[0], context_.NewVariable(), scope}, context_,
                starts.clauses);
    }
    sources.clauses.push_back(DistinctTerms(std::move(starts), *subject, closure.graph));
  } else {
    if (scope.type == GraphScope::Type::kNamed) LowerNamedGraphs(scope, context_, sources.clauses);
    if (subject != nullptr && object != nullptr && closure.reflexive &&
        !(in_default &&
          (frame.in_default_graph.Has(*subject) || frame.in_default_graph.Has(*object)))) {
      const Var known = certain(subject) ? *subject : *object;
      sources.clauses.emplace_back(
          Filter{{.op = Op::kExists,
                  .pattern = std::make_shared<Relation>(Occurrences(known, scope, context_))}});
    }
  }
  AddClauses(Own(std::move(sources)).clauses, needed | Mentioned(pattern), frame);

  // One constant source is cheaper than many that vary.
  const bool forward = subject == nullptr || (object != nullptr && certain(subject));
  closure.source = forward ? pattern.subject : pattern.object;
  closure.target = forward ? pattern.object : pattern.subject;

  Frame edge{.estimate = {.rows = frame.estimate.rows, .server = frame.estimate.server},
             .unit = false,
             .may_block = false};
  VarSet& given = edge.bindings.certain;
  given.Add(closure.from);
  if (closure.graph) given.Add(*closure.graph);
  for (const Var variable : given.List()) edge.estimate.variables.push_back({variable, 1, 1});
  given.Add(closure.row_number);
  edge.bindings.possible = given;
  // A step starts from a term, not from a variable, so it need not be in the graph.
  edge.in_default_graph.Add(closure.from);
  Relation step;
  LowerPath({forward ? closure.from : closure.to, pattern.path.parts[0],
             forward ? closure.to : closure.from, scope},
            context_, step.clauses);
  AddClauses(Own(std::move(step)).clauses, VarSet({&closure.to, 1}), edge);
  closure.edge = std::move(edge.pipeline);

  frame.bindings.Apply(pattern);
  if (in_default && subject != nullptr && object != nullptr) {
    frame.in_default_graph |= Mentioned(pattern);
  }
  frame.Add(std::move(closure));
}

}  // namespace hopgraph
