#include "ask/readings.h"

#include <cmath>
#include <set>

#include "ask/pattern_search.h"
#include "ask/pattern_text.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kMostReadings = 6;
// Of the best score. The first few readings may have less, if they use all that the best one does.
constexpr double kLeastShare = 0.3;
constexpr double kLeastShareOfFirstFew = 0.1;
constexpr size_t kFirstFew = 3;
// The queries to try: in all, and after the first that has results.
constexpr size_t kMostTrials = 240;
constexpr size_t kMostFurtherTrials = 24;
// In rows, for the readings after the first. Time would give other readings on a busy machine.
constexpr double kFurtherWork = 600'000;

// Of two readings that fit the words alike, the one with more results is the usual connection.
double Popularity(uint64_t count) { return std::pow(std::min<uint64_t>(count, 30), 0.02); }

}  // namespace

StatusOr<std::vector<Reading>> FindReadings(GraphReader& graph, const Summary& summary,
                                            std::span<const Word> words) {
  HG_ASSIGN_OR_RETURN(const std::vector<Mention> mentions, FindMentions(graph, summary, words));
  const std::vector<Phrasing> phrasings = FindPhrasings(words, mentions);
  PatternSearch search(summary, words, phrasings);
  std::vector<Reading> readings;
  std::set<std::string> tried;
  // Two readings are one if they differ only by types that change nothing.
  std::set<std::pair<std::string, uint64_t>> distinct;
  double best = 0;
  double work_left = kFurtherWork;
  for (size_t trials = kMostTrials; trials > 0 && readings.size() < kMostReadings;) {
    std::optional<PatternSearch::Found> found =
        search.Next(best * (readings.size() < kFirstFew ? kLeastShareOfFirstFew : kLeastShare));
    if (!found) break;
    const uint32_t used = found->phrasing->used_words;
    if (found->score < best * kLeastShare && (readings[0].used_words & ~used) != 0) continue;
    const std::string group = GroupText(summary, found->pattern);
    if (!tried.insert(group).second) continue;
    if (!readings.empty()) {
      const double work = EstimateWork(summary, found->pattern);
      if (work > work_left) continue;
      work_left -= work;
    }
    --trials;
    HG_ASSIGN_OR_RETURN(const uint64_t count, graph.CountDistinct("?result", group));
    if (count == 0) {
      search.NoteEmpty(*found);
      continue;
    }
    const std::string untyped = GroupText(summary, found->pattern, /*with_types=*/false);
    if (!distinct.emplace(untyped.empty() ? group : untyped, count).second) continue;
    if (readings.empty()) {
      best = found->score;
      trials = kMostFurtherTrials;
    }
    Interpretation shown = Present(summary, found->pattern);
    shown.count = count;
    shown.score = found->score * Popularity(count);
    readings.push_back({std::move(found->pattern), std::move(shown), used});
  }
  std::ranges::stable_sort(readings, std::greater(),
                           [](const Reading& reading) { return reading.shown.score; });
  return readings;
}

}  // namespace hopgraph::ask
