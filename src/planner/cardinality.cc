#include "planner/cardinality.h"

#include <algorithm>

#include "base/unique.h"
#include "exec/value_ranges.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

constexpr double kProbeCost = 4;
// A variable predicate: guesses, since no one tablet speaks for it.
constexpr double kPredicatesPerNode = 10;
// How many times more pairs a repeated path has than its one step.
constexpr double kRepetitionGrowth = 8;

double AtLeastOne(uint64_t count) { return static_cast<double>(std::max<uint64_t>(count, 1)); }

// Narrows `unit` by one position of its pattern, which has `domain` distinct values.
void AddPosition(const Operand& operand, double domain, JoinUnit& unit) {
  const Var* variable = std::get_if<Var>(&operand);
  if (variable != nullptr &&
      std::ranges::count(unit.variables, *variable, &VariableEstimate::variable) == 0) {
    unit.variables.push_back({*variable, domain, domain});
  } else {
    unit.rows /= domain;
  }
}

void AddPosition(const Operand& operand, const FamilyStatistics& family, JoinUnit& unit) {
  if (const auto* constant = std::get_if<OwnedTerm>(&operand)) {
    const bool unknown = constant->kind() == Kind::kName;
    unit.rows *= unknown ? 0 : ListSize(family, constant->get()) / AtLeastOne(family.entries);
  } else {
    AddPosition(operand, AtLeastOne(family.keys), unit);
  }
}

bool IsTypePredicate(const Operand& predicate, const PlanningContext& context) {
  const auto name = context.node_names.find(std::get<OwnedTerm>(predicate).get().payload);
  return name != context.node_names.end() && name->second.get().text().value() == rdf::kType;
}

struct PathSize {
  double pairs = 0;
  double starts = 1;
  double ends = 1;
};

PathSize SizeOf(const Path& path, const GraphScope& graph, const PlanningContext& context) {
  if (path.parts.empty()) {
    const bool link = path.type == Path::Type::kLink;
    const JoinUnit unit = DescribePattern(
        {Var{0},
         link ? Operand(path.predicates[0]) : Operand(Var{2}),
         Var{1},
         {.type =
              graph.type == GraphScope::Type::kDefault ? graph.type : GraphScope::Type::kMerged}},
        1, context);
    return {unit.rows, unit.variables[0].domain, unit.variables[1].domain};
  }
  PathSize size = SizeOf(path.parts[0], graph, context);
  for (const Path& part : std::span(path.parts).subspan(1)) {
    const PathSize next = SizeOf(part, graph, context);
    if (path.type == Path::Type::kSequence) {
      size = {size.pairs * next.pairs / std::max(size.ends, next.starts), size.starts, next.ends};
    } else {
      size = {size.pairs + next.pairs, size.starts + next.starts, size.ends + next.ends};
    }
  }
  if (path.type == Path::Type::kInverse) std::swap(size.starts, size.ends);
  if (path.type == Path::Type::kZeroOrMore || path.type == Path::Type::kOneOrMore) {
    size.pairs *= kRepetitionGrowth;
  }
  if (path.type == Path::Type::kZeroOrMore || path.type == Path::Type::kZeroOrOne) {
    size.pairs += std::max(size.starts, size.ends);
  }
  return size;
}

bool IsOrdering(Op op) { return Mirrored(op) != op; }

// Adds the terms that `condition` allows its one variable to be; false if it is of another form.
bool CollectTerms(const Expression& condition, std::optional<Var>& variable,
                  std::vector<Term>& terms) {
  if (condition.op == Op::kOr) {
    return std::ranges::all_of(condition.arguments, [&](const Expression& alternative) {
      return CollectTerms(alternative, variable, terms);
    });
  }
  if (condition.op != Op::kEqual && condition.op != Op::kSameTerm && condition.op != Op::kIn) {
    return false;
  }
  const std::vector<Expression>& arguments = condition.arguments;
  const Expression& needle =
      condition.op != Op::kIn && arguments[0].op == Op::kConstant ? arguments[1] : arguments[0];
  if (needle.op != Op::kVariable || variable.value_or(needle.variable) != needle.variable) {
    return false;
  }
  variable = needle.variable;
  for (const Expression& argument : arguments) {
    if (&argument == &needle) continue;
    const Term term = argument.constant.get();
    // Other literals equal terms that are spelled differently.
    const bool only_itself =
        condition.op == Op::kSameTerm || !term.is_literal() || term.kind == Kind::kString;
    if (argument.op != Op::kConstant || !term.bound() || !only_itself) return false;
    terms.push_back(term);
  }
  return true;
}

}  // namespace

double ListSize(const FamilyStatistics& family, Term key) {
  uint64_t entries = family.entries;
  uint64_t keys = family.keys;
  for (const KeyCount& heavy : family.heavy_hitters) {
    if (heavy.key.get() == key) return static_cast<double>(heavy.entries);
    if (keys > 1 && heavy.entries < entries) {
      entries -= heavy.entries;
      --keys;
    }
  }
  return AtLeastOne(entries) / AtLeastOne(keys);
}

JoinUnit DescribePattern(const TriplePattern& pattern, double share,
                         const PlanningContext& context) {
  const bool named = pattern.graph.type == GraphScope::Type::kNamed;
  const bool facets = pattern.graph.type == GraphScope::Type::kFacets;
  JoinUnit unit{.probe_cost = kProbeCost};
  if (const TabletInfo* tablet = context.TabletOf(pattern.predicate)) {
    const bool plain = facets || pattern.graph.type == GraphScope::Type::kDefault;
    const TabletStatistics& statistics = *tablet->statistics;
    const FamilyStatistics& forward = statistics[facets  ? Family::kFacets
                                                 : plain ? Family::kForward
                                                         : Family::kNamedForward];
    unit.server = tablet->server;
    unit.rows = AtLeastOne(forward.entries);
    AddPosition(pattern.subject, forward, unit);
    AddPosition(pattern.object, statistics[plain ? Family::kReverse : Family::kNamedReverse], unit);
    if (named) AddPosition(pattern.graph.name, statistics[Family::kByGraph], unit);
    // Other conditions pick among the subjects of their predicate. A class is a population itself:
    // the predicates used with it mostly belong to it.
    if (unit.variables.size() == 1 && std::holds_alternative<Var>(pattern.subject) &&
        IsTypePredicate(pattern.predicate, context)) {
      unit.variables[0].domain = std::max(unit.rows, 1.0);
    }
  } else {
    const bool any = std::holds_alternative<Var>(pattern.predicate);
    unit.rows = any ? context.node_count * kPredicatesPerNode : 0;
    unit.probe_cost *= kPredicatesPerNode;
    AddPosition(pattern.subject, context.node_count, unit);
    AddPosition(pattern.object, context.node_count, unit);
    AddPosition(pattern.predicate, kPredicatesPerNode, unit);
    if (named) AddPosition(pattern.graph.name, kPredicatesPerNode, unit);
  }
  if (facets) AddPosition(pattern.graph.name, std::max(unit.rows, 1.0), unit);
  for (VariableEstimate& entry : unit.variables) entry.distinct = std::min(entry.domain, unit.rows);
  unit.scan_cost = unit.probe_cost + unit.rows * share;
  return unit;
}

JoinUnit DescribeRepetition(const PathPattern& pattern, const PlanningContext& context) {
  const PathSize size = SizeOf(pattern.path, pattern.graph, context);
  JoinUnit unit{.rows = size.pairs, .probe_cost = kProbeCost * kRepetitionGrowth};
  AddPosition(pattern.subject, size.starts, unit);
  AddPosition(pattern.object, size.ends, unit);
  if (pattern.graph.type == GraphScope::Type::kNamed) AddPosition(pattern.graph.name, 1, unit);
  unit.scan_cost = unit.probe_cost + unit.rows * kRepetitionGrowth;
  return unit;
}

JoinUnit DescribeValues(const Values& values) {
  const auto rows = static_cast<double>(values.rows);
  JoinUnit unit{.rows = rows, .scan_cost = 0};
  for (const Var variable : values.variables) {
    unit.variables.push_back({variable, std::max(rows, 1.0), rows});
  }
  return unit;
}

double ShareWithin(const TriplePattern& pattern, std::span<const ValueBound> bounds,
                   const PlanningContext& context) {
  const FamilyStatistics& values =
      (*context.TabletOf(pattern.predicate)->statistics)[Family::kReverse];
  if (std::ranges::count(bounds, Op::kEqual, &ValueBound::comparison) > 0) {
    return 1 / AtLeastOne(values.keys);
  }
  if (values.quantiles.empty()) return 1.0 / 3;
  double within = 0.5;
  for (const TermRange& range : RangesWithin(bounds)) {
    within += static_cast<double>(std::ranges::count_if(values.quantiles, [&](Term quantile) {
      return range.low.get() <= quantile && quantile <= range.high.get();
    }));
  }
  return std::min(1.0, within / static_cast<double>(values.quantiles.size()));
}

double Selectivity(const Expression& condition) {
  switch (condition.op) {
    case Op::kEqual:
    case Op::kSameTerm:
    case Op::kIn:
    case Op::kContains:
    case Op::kStrStarts:
    case Op::kStrEnds:
    case Op::kRegex:
      return 0.1;
    case Op::kNotEqual:
      return 0.99;
    case Op::kNot:
      return 1 - Selectivity(condition.arguments[0]);
    default:
      return 0.5;
  }
}

std::optional<std::pair<Var, ValueBound>> AsBound(const Expression& condition) {
  if (condition.op != Op::kEqual && !IsOrdering(condition.op)) return std::nullopt;
  const bool mirrored = condition.arguments[0].op == Op::kConstant;
  const Expression& variable = condition.arguments[mirrored ? 1 : 0];
  const Expression& constant = condition.arguments[mirrored ? 0 : 1];
  if (variable.op != Op::kVariable || constant.op != Op::kConstant ||
      !constant.constant.get().is_literal()) {
    return std::nullopt;
  }
  return {
      {variable.variable, {mirrored ? Mirrored(condition.op) : condition.op, constant.constant}}};
}

std::optional<Values> AsValues(const Expression& condition) {
  std::optional<Var> variable;
  std::vector<Term> terms;
  if (!CollectTerms(condition, variable, terms) || !variable) return std::nullopt;
  SortUnique(terms);
  Values values{.variables = {*variable}, .columns = {Column()}, .rows = terms.size()};
  for (const Term term : terms) values.columns[0].AppendCopy(term);
  return values;
}

}  // namespace hopgraph
