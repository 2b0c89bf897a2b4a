#include "planner/builder.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "planner/cardinality.h"
#include "planner/shortlists.h"

namespace hopgraph {
namespace {

// Nested paths are planned once for each level around them, so this is far above a query's size.
constexpr size_t kMaxPlannedClauses = 50000;
constexpr double kRowsWorthATable = 200;
constexpr size_t kReservationStep = 256 << 10;

// True if the first modifier that looks at all rows, if any does, comes after a LIMIT.
bool StopsEarly(std::span<const Clause> clauses) {
  for (const Clause& clause : clauses) {
    if (std::holds_alternative<Group>(clause) || std::holds_alternative<Sort>(clause) ||
        std::holds_alternative<Invoke>(clause)) {
      return false;
    }
    if (const Slice* slice = std::get_if<Slice>(&clause)) return slice->limit.has_value();
  }
  return false;
}

// True for triple patterns with plain filters of their own variables, which mean the same whether
// or not they see other rows.
bool IsBasic(const Relation& relation) {
  const auto is_basic = [](const Clause& clause) {
    return std::holds_alternative<TriplePattern>(clause) || IsPlainFilter(clause);
  };
  return std::ranges::all_of(relation.clauses, is_basic) && MeansTheSameAmongJoins(relation);
}

// A sort that drops the rows which the clauses after it cannot use.
TopSort SortFor(const Sort& sort, std::span<const Clause> after) {
  const auto next = std::ranges::find_if_not(
      after, [](const Clause& clause) { return std::holds_alternative<Project>(clause); });
  const Slice* slice = next == after.end() ? nullptr : std::get_if<Slice>(&*next);
  if (slice == nullptr || !slice->limit) return {sort.keys};
  // Where a Project unbinds some of the partition, the finer one here only keeps more rows.
  return {sort.keys, slice->offset + std::min(*slice->limit, UINT64_MAX - slice->offset),
          slice->partition};
}

// The Shortlist that the clauses will begin with or soon come to, if its cutoff can reach the steps
// before them.
std::optional<Shortlist> ShortlistAfter(std::span<const Clause> clauses,
                                        const PlanningContext& context) {
  const auto modifier = std::ranges::find_if(clauses, IsModifier);
  const Sort* sort = modifier == clauses.end() ? nullptr : std::get_if<Sort>(&*modifier);
  if (sort == nullptr || sort->keys.empty()) return std::nullopt;
  const auto stays_in_process = [&](const Clause& clause) {
    if (const auto* bind = std::get_if<Bind>(&clause); bind && !HasExists(bind->value)) return true;
    if (const auto* filter = std::get_if<Filter>(&clause); filter && !HasExists(filter->condition))
      return true;
    return !IsJoin(clause) && context.servers.size() == 1;
  };
  if (!std::all_of(clauses.begin(), modifier, stays_in_process)) return std::nullopt;
  return ShortlistFor(SortFor(*sort, {modifier + 1, clauses.end()}));
}

// Keeps the estimates of the variables that may be bound, and adds one for each that lacks it.
void AlignEstimate(Frame& frame) {
  Estimate& estimate = frame.estimate;
  const double rows = std::max(estimate.rows, 1.0);
  decltype(estimate.variables) aligned;
  for (const Var variable : frame.bindings.possible.List()) {
    const VariableEstimate* known = estimate.Find(variable);
    aligned.push_back(known != nullptr ? *known : VariableEstimate{variable, rows, rows});
  }
  estimate.variables = std::move(aligned);
}

void LimitToCombinations(Frame& frame, std::span<const Var> variables) {
  double combinations = 1;
  for (const Var variable : variables) {
    if (const VariableEstimate* known = frame.estimate.Find(variable)) {
      combinations *= known->distinct;
    }
  }
  frame.estimate.cost += frame.estimate.rows;
  frame.estimate.rows = std::min(std::max(frame.estimate.rows, 1.0), combinations);
}

}  // namespace

bool Builder::Charge(size_t clauses, const Frame& frame) {
  if (!status_.ok()) return false;
  planned_clauses_ += clauses;
  // A step lists every variable that is bound so far.
  unreserved_bytes_ += clauses * (sizeof(Step) + frame.estimate.variables.size() * sizeof(Var));
  if (planned_clauses_ > kMaxPlannedClauses) {
    status_ = InvalidArgument("the query needs more than {} steps in all", kMaxPlannedClauses);
  } else if (unreserved_bytes_ >= kReservationStep) {
    status_ = memory_.Grow(std::exchange(unreserved_bytes_, 0));
  }
  status_.Update(request_.Check());
  return status_.ok();
}

void Builder::AddClauses(std::span<const Clause> clauses, const VarSet& needed, Frame& frame) {
  if (!status_.ok()) return;
  // Filters are left out: they run early, and the join order accounts for them itself.
  std::vector<VarSet> needed_from(clauses.size() + 1, needed);
  for (size_t i = clauses.size(); i-- > 0;) {
    needed_from[i] = needed_from[i + 1];
    if (!std::holds_alternative<Filter>(clauses[i])) needed_from[i] |= Mentioned(clauses[i]);
  }
  const bool may_block = std::exchange(frame.may_block, frame.may_block && !StopsEarly(clauses));

  PendingFilters filters = FiltersBeforeModifier(clauses, frame.bindings);
  size_t next_filter = 0;
  for (size_t i = 0, next = 1; i < clauses.size(); i = next++) {
    const Clause& clause = clauses[i];
    if (!frame.unit) AddReadyFilters(filters, /*costly_too=*/!IsJoin(clause), frame);
    if (IsJoin(clause)) {
      if (AddNearest(clauses.subspan(i), frame)) continue;
      while (next < clauses.size() && IsJoin(clauses[next])) ++next;
      const auto top = frame.unit && !context_.anchored
                           ? ShortlistAfter(clauses.subspan(next), context_)
                           : std::nullopt;
      AddJoins(clauses.subspan(i, next - i), filters, needed_from[next], top, frame);
    } else if (IsModifier(clause)) {
      AddModifier(clauses.subspan(i), frame);
      filters = FiltersBeforeModifier(clauses.subspan(next), frame.bindings);
      next_filter = 0;
    } else if (const auto* optional = std::get_if<Optional>(&clause)) {
      AddOptional(*optional, needed_from[next], frame);
    } else if (const auto* minus = std::get_if<Minus>(&clause)) {
      AddMinus(*minus, frame);
    } else if (const auto* bind = std::get_if<Bind>(&clause)) {
      AddBind(*bind, frame);
    } else if (PendingFilter& filter = filters[next_filter++]; !std::exchange(filter.done, true)) {
      AddFilter(*filter.condition, frame);
    }
    AlignEstimate(frame);
    if (!Charge(next - i, frame)) break;
  }
  frame.may_block = may_block;
}

PendingFilters Builder::FiltersBeforeModifier(std::span<const Clause> clauses, Bindings bindings) {
  clauses = {clauses.begin(), std::ranges::find_if(clauses, IsModifier)};
  while (!clauses.empty() && !std::holds_alternative<Filter>(clauses.back())) {
    clauses = clauses.first(clauses.size() - 1);
  }
  PendingFilters filters;
  for (const Clause& clause : clauses) {
    if (const Filter* filter = std::get_if<Filter>(&clause)) {
      filters.push_back({&filter->condition, Mentioned(filter->condition) & bindings.possible,
                         !IsVolatile(filter->condition)});
    }
    bindings.Apply(clause);
  }
  return filters;
}

void Builder::AddReadyFilters(PendingFilters& filters, bool costly_too, Frame& frame) {
  if (!context_.optimize || !status_.ok()) return;
  for (const bool costly : {false, true}) {
    for (PendingFilter& filter : filters) {
      if (filter.done || !filter.movable || !filter.required.Within(frame.bindings.certain) ||
          HasExists(*filter.condition) != costly) {
        continue;
      }
      filter.done = true;
      AddFilter(*filter.condition, frame);
    }
    if (!costly_too) return;
  }
}

void Builder::AddFilter(const Expression& condition, Frame& frame) {
  if (condition.op == Op::kExists) {
    AddExists(*condition.pattern, Correlate::Mode::kSemi, {}, frame);
  } else if (condition.op == Op::kNot && condition.arguments[0].op == Op::kExists) {
    AddExists(*condition.arguments[0].pattern, Correlate::Mode::kAnti, {}, frame);
  } else {
    Expression marked = MarkExists(condition, frame);
    frame.estimate.rows *= Selectivity(condition);
    frame.Add(Filter{std::move(marked)});
  }
}

void Builder::AddBind(const Bind& bind, Frame& frame) {
  Bind marked{bind.variable, MarkExists(bind.value, frame)};
  frame.bindings.Apply(bind);
  frame.Add(std::move(marked));
}

void Builder::AddOptional(const Optional& optional, const VarSet& needed, Frame& frame) {
  Relation filters;
  for (const Expression& condition : optional.conditions) {
    filters.clauses.emplace_back(Filter{condition});
  }
  const Relation& conditions = Own(std::move(filters));
  const VarSet results = BindingsOf(optional.right).possible - frame.bindings.certain;
  AddCorrelate(
      Correlate::Mode::kOptional, results.List(),
      [&](Frame& right) { AddRelation(optional.right, conditions.clauses, needed, right); }, frame);
}

void Builder::AddMinus(const Minus& minus, Frame& frame) {
  const Bindings right = BindingsOf(minus.right);
  const VarSet shared = (right.possible & frame.bindings.possible) - VarSet(minus.ignored);
  if (shared.empty()) return;
  const bool always_shares = shared.Intersects(right.certain & frame.bindings.certain);
  AddCorrelate(
      Correlate::Mode::kAnti, {},
      [&](Frame& inner) {
        if (always_shares && context_.optimize) {
          AddMatching(minus.right, frame.may_block, inner);
        } else {
          AddHashJoin(minus.right, {}, shared.List(), inner);
        }
      },
      frame);
}

void Builder::AddModifier(std::span<const Clause> clauses, Frame& frame) {
  frame.bindings.Apply(clauses[0]);
  frame.in_default_graph &= frame.bindings.possible;
  std::visit(Overloaded{
                 [&](const Group& group) {
                   LimitToCombinations(frame, group.keys);
                   frame.Add(group);
                 },
                 [&](const Invoke& call) { frame.Add(call); },
                 [&](const Project& project) { frame.Add(project); },
                 [&](const Distinct&) {
                   const std::vector<Var> variables = frame.bindings.possible.List();
                   LimitToCombinations(frame, variables);
                   frame.Add(Deduplicate{variables});
                 },
                 [&](const Sort& sort) {
                   if (sort.keys.empty()) return;
                   frame.Add(SortFor(sort, clauses.subspan(1)));
                 },
                 [&](const Slice& slice) {
                   if (slice.limit && slice.partition.empty()) {
                     frame.estimate.rows =
                         std::min(frame.estimate.rows, static_cast<double>(*slice.limit));
                   }
                   frame.Add(slice);
                 },
                 [](const auto&) {},
             },
             clauses[0]);
}

Expression Builder::MarkExists(Expression expression, Frame& frame) {
  if (expression.op == Op::kExists) {
    const Var mark = context_.NewVariable();
    AddExists(*expression.pattern, Correlate::Mode::kMark, {mark}, frame);
    return Expression::Variable(mark);
  }
  for (Expression& argument : expression.arguments) {
    argument = MarkExists(std::move(argument), frame);
  }
  return expression;
}

void Builder::AddExists(const Relation& pattern, Correlate::Mode mode, std::vector<Var> results,
                        Frame& frame) {
  AddCorrelate(
      mode, std::move(results),
      [&](Frame& right) {
        right.parameters = right.bindings.possible;
        AddMatching(pattern, frame.may_block, right);
      },
      frame);
}

// For many rows it may be cheaper to evaluate the pattern once, from its own best end.
void Builder::AddMatching(const Relation& pattern, bool may_block, Frame& frame) {
  const VarSet shared = Mentioned(pattern) & frame.bindings.possible;
  const double rows = frame.estimate.rows;
  if (!context_.optimize || context_.anchored || !may_block || rows < kRowsWorthATable ||
      shared.empty() || !shared.Within(frame.bindings.certain) || !IsBasic(pattern)) {
    return AddRelation(pattern, {}, {}, frame);
  }
  Frame joined = frame;
  AddRelation(pattern, {}, {}, frame);
  Relation keys = pattern;
  keys.clauses.emplace_back(Project{shared.List()});
  keys.clauses.emplace_back(Distinct{});
  const Relation& table = Own(std::move(keys));
  const Estimate& alone = EstimateAlone(table);
  // An estimate without a cost is only a guess.
  if (alone.cost == 0 ||
      joined.estimate.cost + alone.cost + kHashCost * (alone.rows + rows) >= frame.estimate.cost)
    return;
  frame = std::move(joined);
  AddHashJoin(table, {}, std::nullopt, frame);
}

void Builder::AddCorrelate(Correlate::Mode mode, std::vector<Var> results,
                           absl::FunctionRef<void(Frame&)> add_right, Frame& frame) {
  const Var row_number = context_.NewVariable();
  Frame right = frame.Fork();
  right.unit = false;
  right.may_block = false;
  right.bindings.possible.Add(row_number);
  add_right(right);

  frame.bindings.possible |= VarSet(results);
  frame.estimate.cost = right.estimate.cost;
  if (mode == Correlate::Mode::kOptional) {
    frame.estimate.rows = std::max(frame.estimate.rows, right.estimate.rows);
  } else if (mode != Correlate::Mode::kMark) {
    frame.estimate.rows /= 2;
  }
  frame.Add(Correlate{mode, std::move(right.pipeline), row_number, {}, std::move(results)});
}

}  // namespace hopgraph
