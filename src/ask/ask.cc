#include "ask/ask.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>

#include "ask/exploration.h"
#include "ask/readings.h"
#include "ask/summary_cache.h"
#include "cluster/cluster.h"
#include "formats/lexical.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kMostQuestionBytes = 1024;
constexpr size_t kMostQuestionWords = 16;
constexpr size_t kMostSteps = 16;
constexpr uint64_t kLargestPage = 1000;
constexpr uint64_t kLargestOffset = uint64_t{1} << 40;

Status CannotCompare(std::string_view how) {
  return InvalidArgument("a question cannot compare values, as by '{}'; SPARQL has FILTER", how);
}

// Fails if leaving out the first of these words, the rest of a question, changes what is asked.
Status CheckDispensable(std::span<const Word> rest) {
  const Word& word = rest[0];
  if (word.is_negation()) {
    return InvalidArgument("a question cannot be negated, as by '{}'; SPARQL has NOT EXISTS",
                           word.typed);
  }
  if (word.is_alternative()) {
    return InvalidArgument("a question cannot have alternatives, as by '{}'; SPARQL has UNION",
                           word.typed);
  }
  const auto is_number = [](const Word& each) { return absl::ascii_isdigit(each.text[0]); };
  if (word.is_comparison() && std::ranges::any_of(rest, is_number))
    return CannotCompare(word.typed);
  return OkStatus();
}

Status CheckQuestion(const Question& question) {
  if (question.words.size() > kMostQuestionBytes) {
    return InvalidArgument("a question may have at most {} bytes", kMostQuestionBytes);
  }
  if (FindInvalidUtf8(question.words) != std::string_view::npos) {
    return InvalidArgument("the question is not valid UTF-8");
  }
  const size_t words = SplitWords(question.words, "").size();
  if (words == 0) return InvalidArgument("the question has no words");
  if (words > kMostQuestionWords) {
    return InvalidArgument("a question may have at most {} words, and this has {}",
                           kMostQuestionWords, words);
  }
  static const RE2 kSignBeforeNumber(R"(([<>≤≥]=?)\s*-?\d)");
  if (std::string sign; RE2::PartialMatch(question.words, kSignBeforeNumber, &sign))
    return CannotCompare(sign);
  if (question.steps.size() > kMostSteps) {
    return InvalidArgument("a question may take at most {} steps", kMostSteps);
  }
  if (question.limit > kLargestPage || question.offset > kLargestOffset) {
    return InvalidArgument("the limit may be at most {}, and the offset {}", kLargestPage,
                           kLargestOffset);
  }
  return OkStatus();
}

}  // namespace

StatusOr<Findings> Ask(RequestContext& context, Cluster& cluster, SummaryCache& summaries,
                       absl::FunctionRef<std::string()> audience, const Question& question) {
  HG_RETURN_IF_ERROR(CheckQuestion(question));
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  GraphReader graph(context, *snapshot);
  HG_ASSIGN_OR_RETURN(const auto summary, summaries.Get(graph, audience()));
  const std::vector<Word> words = SplitWords(question.words, summary->language);
  HG_ASSIGN_OR_RETURN(const std::vector<Reading> readings, FindReadings(graph, *summary, words));

  Findings findings{.words = question.words};
  for (size_t at = 0; at < words.size(); ++at) {
    const bool used = !readings.empty() && (readings[0].used_words >> at & 1) != 0;
    if (!used && !readings.empty())
      HG_RETURN_IF_ERROR(CheckDispensable(std::span(words).subspan(at)));
    if (!used && !words[at].is_stop()) findings.ignored.emplace_back(words[at].typed);
  }
  for (const Reading& reading : readings) findings.interpretations.push_back(reading.shown);
  const auto chosen = std::ranges::find_if(readings, [&](const Reading& reading) {
    return question.reading.empty() || reading.shown.id == question.reading;
  });
  if (chosen != readings.end()) {
    HG_ASSIGN_OR_RETURN(findings.selection, ExploreReading(graph, *summary, *chosen, question));
  } else if (!question.reading.empty()) {
    return NotFound("these words have no such reading; ask without one to list them");
  }
  return findings;
}

}  // namespace hopgraph::ask
