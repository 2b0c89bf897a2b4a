#include "planner/shortlists.h"

#include <algorithm>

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

}  // namespace hopgraph
