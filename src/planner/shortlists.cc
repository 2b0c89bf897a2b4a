#include "planner/shortlists.h"

#include <algorithm>
#include <bit>

#include "exec/cutoff.h"

namespace hopgraph {
namespace {

// Whether every row comes out of the step, with `key` as it was.
bool KeepsRowsAndKey(const Step& step, Var key) {
  if (const auto* bind = std::get_if<Bind>(&step.action)) return bind->variable != key;
  if (const auto* correlate = std::get_if<Correlate>(&step.action)) {
    const bool keeps_rows =
        correlate->mode == Correlate::Mode::kOptional || correlate->mode == Correlate::Mode::kMark;
    return keeps_rows && std::ranges::count(correlate->results, key) == 0;
  }
  return false;
}

}  // namespace

std::optional<Shortlist> ShortlistFor(const TopSort& sort) {
  constexpr uint64_t kLongest = 10'000;
  if (!sort.partition.empty() || sort.limit.value_or(0) == 0 || *sort.limit > kLongest)
    return std::nullopt;
  return Shortlist{sort.keys[0], *sort.limit};
}

void AddShortlists(Pipeline& pipeline) {
  std::vector<Step>& steps = pipeline.steps;
  for (Step& step : steps) ForEachNested(step, AddShortlists);
  for (auto at = steps.begin(); at != steps.end(); ++at) {
    const auto* sort = std::get_if<TopSort>(&at->action);
    const std::optional<Shortlist> shortlist = sort != nullptr ? ShortlistFor(*sort) : std::nullopt;
    if (!shortlist) continue;
    auto place = at;
    while (place != steps.begin() && KeepsRowsAndKey(place[-1], shortlist->key.variable)) --place;
    if (place == steps.begin()) continue;
    const ptrdiff_t passed = at - place;
    const double rows = std::min(place[-1].estimated_rows, static_cast<double>(shortlist->limit));
    at = steps.insert(place, {*shortlist, place[-1].outputs, /*id=*/0, rows}) + passed + 1;
  }
}

std::optional<JoinProblem> StoppingEarly(const JoinProblem& problem,
                                         std::span<const Clause* const> clauses,
                                         const Shortlist& top, double rows,
                                         const PlanningContext& context) {
  // Rows that join may be rarer than average among the best values.
  constexpr double kMargin = 4;
  constexpr double kLargestShare = 0.1;
  const double share = kMargin * static_cast<double>(top.limit) / rows;
  if (share > kLargestShare) return std::nullopt;
  std::optional<size_t> first;
  for (size_t i = 0; i < clauses.size(); ++i) {
    if (std::holds_alternative<Values>(*clauses[i])) continue;
    const TabletInfo* tablet = context.PlainTablet(*clauses[i]);
    if (tablet == nullptr || !tablet->shares.empty()) return std::nullopt;
    const auto& pattern = std::get<TriplePattern>(*clauses[i]);
    const KindSet kinds = (*tablet->statistics)[Family::kReverse].key_kinds;
    if (pattern.object == Operand(top.key.variable) && problem.units[i].variables.size() == 2 &&
        std::has_single_bit(kinds) && Cutoff::Suits(static_cast<Kind>(std::countr_zero(kinds)))) {
      first = i;
    }
  }
  if (!first) return std::nullopt;
  JoinProblem early = problem;
  early.may_compact = false;
  JoinUnit& scan = early.units[*first];
  scan.rows *= share;
  scan.scan_cost *= share;
  for (JoinUnit& unit : early.units) {
    if (unit.server != 0 && unit.server != scan.server) return std::nullopt;
    if (&unit != &scan) unit.waits_for.Add(top.key.variable);
  }
  return early;
}

}  // namespace hopgraph
