#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "exec/chain.h"
#include "planner/anchors.h"
#include "planner/builder.h"
#include "planner/cardinality.h"
#include "planner/divided_tablets.h"
#include "planner/index_searches.h"
#include "planner/intersections.h"
#include "planner/shortlists.h"
#include "planner/walk.h"

namespace hopgraph {
namespace {

constexpr double kGuessedRows = 1000;
constexpr size_t kMaxOwnedForEstimates = 500;
constexpr size_t kMaxEstimateDepth = 8;

using BoundsByVariable = absl::flat_hash_map<Var, std::vector<ValueBound>>;

// The bounds that a scan for `clause` could use.
std::span<const ValueBound> BoundsFor(const Clause& clause, const BoundsByVariable& bounds,
                                      const PlanningContext& context) {
  if (context.PlainTablet(clause) == nullptr) return {};
  const Var* object = std::get_if<Var>(&std::get<TriplePattern>(clause).object);
  const auto found = object == nullptr ? bounds.end() : bounds.find(*object);
  if (found == bounds.end()) return {};
  return found->second;
}

void Bound(const TriplePattern& pattern, Frame& frame) {
  const VarSet variables = Mentioned(pattern);
  frame.bindings.JoinWith({variables, variables});
  if (pattern.graph.type != GraphScope::Type::kDefault ||
      pattern.predicate == Operand(OwnedTerm(Term::Node(kGraphRegistry)))) {
    return;
  }
  for (const Operand* end : {&pattern.subject, &pattern.object}) {
    if (const Var* variable = std::get_if<Var>(end)) frame.in_default_graph.Add(*variable);
  }
}

void AddTable(decltype(HashJoin::table) table, const Bindings& bindings, Frame& frame) {
  HashJoin join{std::move(table), (bindings.possible & frame.bindings.possible).List()};
  frame.bindings.JoinWith(bindings);
  frame.Add(std::move(join));
}

}  // namespace

void Builder::AddJoins(std::span<const Clause> joins, PendingFilters& filters, const VarSet& needed,
                       const std::optional<Shortlist>& top, Frame& frame) {
  // Already here, since ordering takes quadratic time and memory.
  if (const Status fits = CheckStepsInARow(joins.size()); !fits.ok()) return status_.Update(fits);
  if (!context_.optimize) {
    for (const Clause& join : joins) {
      if (frame.unit || !std::holds_alternative<TriplePattern>(join)) {
        AddJoin(join, needed, frame);
      } else {
        AddHashJoin(Own({{join}}), needed, std::nullopt, frame);
      }
    }
    return;
  }

  // The filters that these joins complete can steer them: as tables, or as bounds on scans.
  std::vector<const Clause*> clauses;
  VarSet certain = frame.bindings.certain;
  for (const Clause& join : joins) {
    clauses.push_back(&join);
    certain |= BindingsOf(join).certain;
  }
  JoinProblem problem{.needed = needed, .may_compact = frame.may_block};
  BoundsByVariable bounds;
  std::vector<PendingFilter*> others;  // One for each of the problem's filters so far.
  std::vector<const Expression*> conditions;
  for (PendingFilter& filter : filters) {
    if (filter.done) continue;
    if (!filter.movable || !filter.required.Within(certain) || HasExists(*filter.condition)) {
      problem.needed |= filter.required;
    } else if (filter.required.empty()) {
      continue;
    } else if (std::optional<Values> values = AsValues(*filter.condition)) {
      clauses.push_back(Own({{*std::move(values)}}).clauses.data());
      filter.done = true;
    } else if (const auto bound = AsBound(*filter.condition)) {
      bounds[bound->first].push_back(bound->second);
    } else {
      problem.filters.push_back({filter.required, Selectivity(*filter.condition)});
      others.push_back(&filter);
      conditions.push_back(filter.condition);
    }
  }
  absl::flat_hash_map<Var, double> shares;
  std::vector<std::optional<PlannedSearch>> searches;
  for (const Clause* clause : clauses) {
    const auto* pattern = std::get_if<TriplePattern>(clause);
    const std::span<const ValueBound> own = BoundsFor(*clause, bounds, context_);
    double share = own.empty() ? 1 : ShareWithin(*pattern, own, context_);
    if (!own.empty()) shares[std::get<Var>(pattern->object)] = share;
    auto& search = searches.emplace_back(PlanSearch(*clause, conditions, context_));
    if (search && search->share > share) search.reset();
    if (search) {
      share = search->share;
      for (const size_t index : search->served) problem.filters[index].selectivity = 1;
      problem.filters[search->served[0]].selectivity = share;
    }
    problem.units.push_back(pattern != nullptr ? DescribePattern(*pattern, share, context_)
                                               : Describe(*clause, frame));
    if (context_.anchored) problem.units.back().waits_for_any = WaysInto(*clause, context_);
  }
  for (const auto& [variable, own] : bounds) {
    problem.filters.push_back(
        {VarSet({&variable, 1}), shares.try_emplace(variable, 0.3).first->second});
  }

  StatusOr<std::vector<JoinChoice>> best = OrderJoins(request_, problem, frame.estimate);
  if (!best.ok()) return status_.Update(best.status());
  bool best_first = false;
  if (const auto early =
          top ? StoppingEarly(problem, clauses, *top, best->back().after.rows, context_)
              : std::nullopt) {
    StatusOr<std::vector<JoinChoice>> other = OrderJoins(request_, *early, frame.estimate);
    best_first = other.ok() && other->back().after.cost < best->back().after.cost;
    if (best_first) best = std::move(other);
  }
  const std::vector<JoinChoice>& order = *best;
  std::vector<const Clause*> ordered;
  for (const JoinChoice& choice : order) ordered.push_back(clauses[choice.unit]);
  for (size_t i = 0; i < order.size() && status_.ok(); ++i) {
    const Clause& clause = *ordered[i];
    double searched_share = 1;
    if (auto intersection =
            LeadingIntersection(std::span(ordered).subspan(i), filters, frame, context_)) {
      i += intersection->patterns.size() - 1;
      for (const TriplePattern& pattern : intersection->patterns) Bound(pattern, frame);
      frame.Add(*std::move(intersection));
    } else if (const auto& search = searches[order[i].unit];
               search && !Mentioned(clause).Intersects(frame.bindings.possible)) {
      for (const size_t index : search->served) others[index]->done = true;
      AddSearch(std::get<TriplePattern>(clause), search->search, frame);
      searched_share = search->share;
    } else if (const auto* pattern = std::get_if<TriplePattern>(&clause)) {
      // The value index loses the order of subjects, which is worth keeping for most of a tablet.
      std::span<const ValueBound> own = BoundsFor(clause, bounds, context_);
      const bool leads_best_first = best_first && i == 0;
      if (!own.empty() && !leads_best_first && shares[std::get<Var>(pattern->object)] > 0.5)
        own = {};
      AddPattern(*pattern, {own.begin(), own.end()}, frame);
      if (leads_best_first) std::get<Match>(frame.pipeline.steps.back().action).best_first = true;
    } else {
      VarSet needed_after = problem.needed;
      for (const Clause* later : std::span(ordered).subspan(i + 1))
        needed_after |= Mentioned(*later);
      for (const JoinFilter& filter : problem.filters) needed_after |= filter.variables;
      AddJoin(clause, needed_after, frame);
    }
    frame.estimate = order[i].after;
    frame.estimate.rows = order[i].joined_rows * searched_share;
    if (!frame.pipeline.steps.empty())
      frame.pipeline.steps.back().estimated_rows = frame.estimate.rows;
    // An EXISTS waits for the point at which there are fewest rows.
    const bool fewest = std::ranges::all_of(
        std::span(order).subspan(i + 1),
        [&](const auto& later) { return later.after.rows >= order[i].after.rows; });
    AddReadyFilters(filters, fewest, frame);
    frame.estimate = order[i].after;
    if (order[i].compact) frame.Add(Compact{});
  }
}

bool Builder::AddNearest(std::span<const Clause> clauses, Frame& frame) {
  if (!context_.optimize || !frame.unit) return false;
  std::optional<IndexSearch> search = PlanNearest(clauses, context_);
  if (!search) return false;
  frame.estimate.rows = static_cast<double>(std::get<NearestQuery>(search->query).count);
  AddSearch(std::get<TriplePattern>(clauses[0]), *std::move(search), frame);
  return true;
}

JoinUnit Builder::Describe(const Clause& join, const Frame& frame) {
  if (const auto* path = std::get_if<PathPattern>(&join))
    return DescribeRepetition(*path, context_);
  if (const auto* values = std::get_if<Values>(&join)) return DescribeValues(*values);
  JoinUnit unit{.rows = 0, .scan_cost = 0};
  for (const Var variable : BindingsOf(join).possible.List())
    unit.variables.push_back({variable, 0, 0});

  std::span<const Relation> branches;
  if (const auto* service = std::get_if<Service>(&join)) {
    unit.rows = kGuessedRows;
    if (const Var* endpoint = std::get_if<Var>(&service->endpoint)) unit.waits_for.Add(*endpoint);
  } else if (const auto* nested = std::get_if<Join>(&join)) {
    branches = {&nested->right, 1};
  } else {
    branches = std::get<Union>(join).branches;
  }
  bool probes = !branches.empty();
  for (const Relation& branch : branches) {
    const Estimate& alone = EstimateAlone(branch);
    unit.rows += alone.rows;
    unit.scan_cost += alone.cost;
    unit.probe_cost += 4 * static_cast<double>(branch.clauses.size() + 1);
    probes = probes && std::ranges::none_of(branch.clauses, IsModifier) &&
             Leaks(branch, frame.bindings.possible, frame.parameters).empty();
    for (VariableEstimate& entry : unit.variables) {
      if (const VariableEstimate* own = alone.Find(entry.variable)) {
        entry.domain = std::max(entry.domain, own->domain);
        entry.distinct += own->distinct;
      }
    }
  }
  if (!probes) unit.probe_cost = 0;
  for (VariableEstimate& entry : unit.variables) {
    if (entry.domain == 0) entry.domain = entry.distinct = std::max(unit.rows, 1.0);
  }
  return unit;
}

const Estimate& Builder::EstimateAlone(const Relation& relation) {
  if (const auto found = estimates_.find(&relation); found != estimates_.end())
    return found->second;
  // Estimating plans the relation, and some nestings would repeat that at every level.
  if (owned_.size() > kMaxOwnedForEstimates || estimate_depth_ == kMaxEstimateDepth) {
    return estimates_[&relation] = {.rows = kGuessedRows};
  }
  Frame frame;
  // Calls are not charged here: which server the rows come from is not known yet.
  if (context_.servers.size() == 1) frame.estimate.server = context_.servers[0];
  ++estimate_depth_;
  AddClauses(relation.clauses, BindingsOf(relation).possible, frame);
  --estimate_depth_;
  return estimates_[&relation] = std::move(frame.estimate);
}

void Builder::AddJoin(const Clause& join, const VarSet& needed, Frame& frame) {
  std::visit(Overloaded{
                 [&](const TriplePattern& pattern) { AddPattern(pattern, {}, frame); },
                 [&](const PathPattern& pattern) { AddRepetition(pattern, needed, frame); },
                 [&](const Values& values) { AddTable(values, BindingsOf(join), frame); },
                 [&](const Service& service) { AddTable(service, BindingsOf(join), frame); },
                 [&](const Join& nested) { AddRelation(nested.right, {}, needed, frame); },
                 [&](const Union& alternatives) { AddUnion(alternatives, needed, frame); },
                 [](const auto&) { HG_CHECK(!"a clause was not lowered"); },
             },
             join);
}

void Builder::AddPattern(const TriplePattern& pattern, std::vector<ValueBound> bounds,
                         Frame& frame) {
  const Var* subject = std::get_if<Var>(&pattern.subject);
  const bool routed = subject != nullptr && frame.bindings.certain.Has(*subject);
  Bound(pattern, frame);
  if (const TabletInfo* tablet = context_.TabletOf(pattern.predicate)) {
    AddMatchOnTablet({.pattern = pattern, .bounds = std::move(bounds)}, *tablet, routed, frame);
  } else if (std::holds_alternative<OwnedTerm>(pattern.predicate) || context_.servers.empty()) {
    frame.Add(Filter{Expression::Constant(OwnedTerm(Term::Boolean(false)))});
  } else if (context_.servers.size() == 1) {
    frame.Add(Match{pattern, context_.servers[0]});
  } else {
    Branches each_server;
    for (const ServerId server : context_.servers) {
      Frame branch = frame.Fork();
      branch.Add(Match{pattern, server});
      each_server.branches.push_back(std::move(branch.pipeline));
    }
    frame.Add(std::move(each_server));
  }
}

void Builder::AddSearch(const TriplePattern& pattern, IndexSearch search, Frame& frame) {
  Bound(pattern, frame);
  AddMatchOnTablet({.pattern = pattern, .search = std::move(search)},
                   *context_.TabletOf(pattern.predicate), /*routed=*/false, frame);
}

void Builder::AddUnion(const Union& alternatives, const VarSet& needed, Frame& frame) {
  Branches branches;
  Frame all = frame.Fork();
  all.estimate.rows = 0;
  for (const Relation& relation : alternatives.branches) {
    Frame branch = frame.Fork();
    AddRelation(relation, {}, needed, branch);
    const bool first = branches.branches.empty();
    all.bindings.certain =
        first ? branch.bindings.certain : all.bindings.certain & branch.bindings.certain;
    all.in_default_graph =
        first ? branch.in_default_graph : all.in_default_graph & branch.in_default_graph;
    all.bindings.possible |= branch.bindings.possible;
    all.estimate.rows += branch.estimate.rows;
    branches.branches.push_back(std::move(branch.pipeline));
  }
  all.pipeline = std::move(frame.pipeline);
  frame = std::move(all);
  frame.Add(std::move(branches));
}

void Builder::AddRelation(const Relation& right, std::span<const Clause> filters,
                          const VarSet& needed, Frame& frame) {
  const VarSet mentioned = Mentioned(right);
  const bool plain = std::ranges::none_of(right.clauses, IsModifier);
  const bool correlated = plain && mentioned.Intersects(frame.parameters);
  const VarSet leaks = plain ? Leaks(right, frame.bindings.possible, frame.parameters) : VarSet();
  const bool worth_running_on_rows =
      context_.optimize && plain && !IsVolatile(right) &&
      (mentioned.Intersects(frame.bindings.possible) || frame.estimate.rows <= 1);
  if (frame.unit || (leaks.empty() && (correlated || worth_running_on_rows))) {
    if (filters.empty()) return AddClauses(right.clauses, needed, frame);
    // Together, so that the filters can move among the joins.
    Relation both = right;
    both.clauses.insert(both.clauses.end(), filters.begin(), filters.end());
    return AddClauses(Own(std::move(both)).clauses, needed, frame);
  }
  if (correlated) {
    AddRenamed(right, leaks, needed, frame);
  } else {
    AddHashJoin(right, needed, std::nullopt, frame);
  }
  AddClauses(filters, needed, frame);
}

// A hash join could not show the relation its parameters. So it runs on the rows with the variables
// that it must not see renamed, and those are joined afterwards.
void Builder::AddRenamed(Relation right, const VarSet& leaks, const VarSet& needed, Frame& frame) {
  for (const Var variable : leaks.List()) {
    const Var alias = context_.NewVariable();
    auto rename =
        Overloaded{[&](Var& other) { other = other == variable ? alias : other; }, [](auto&) {}};
    Walk(right, rename);
    const std::vector<Expression> pair = {Expression::Variable(variable),
                                          Expression::Variable(alias)};
    const Expression unless_unbound = Expression::Constant(OwnedTerm(Term::Boolean(true)));
    const Expression same{.op = Op::kSameTerm, .arguments = pair};
    // Appended after the renaming, and no later round renames this variable again.
    right.clauses.emplace_back(Filter{{.op = Op::kCoalesce, .arguments = {same, unless_unbound}}});
    right.clauses.emplace_back(Bind{variable, {.op = Op::kCoalesce, .arguments = pair}});
  }
  AddClauses(Own(std::move(right)).clauses, needed, frame);
}

void Builder::AddHashJoin(const Relation& right, const VarSet& needed,
                          std::optional<std::vector<Var>> must_share, Frame& frame) {
  Frame build;
  AddClauses(right.clauses, needed | frame.bindings.possible, build);
  frame.estimate.cost += build.estimate.cost;
  frame.in_default_graph |= build.in_default_graph;
  AddTable(std::move(build.pipeline), build.bindings, frame);
  std::get<HashJoin>(frame.pipeline.steps.back().action).must_share = std::move(must_share);
}

}  // namespace hopgraph
