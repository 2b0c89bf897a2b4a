#include "ask/report.h"

#include <fmt/format.h>

#include "term/literal.h"
#include "term/quoting.h"

namespace hopgraph::ask {
namespace {

template <class Items, class Write>
std::string Joined(const Items& items, std::string_view separator, Write write) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(write(item));
  return text;
}

template <class Items, class Write>
std::string JsonList(const Items& items, Write write) {
  return '[' + Joined(items, ",", write) + ']';
}

std::string JsonTerm(Term term) {
  LexicalBuffer buffer;
  const std::string_view text = Lexical(term, buffer);
  if (term.is_blank_name())
    return fmt::format(R"({{"type":"bnode","value":{}}})", QuotedText(text.substr(2)));
  if (term.kind == Kind::kName)
    return fmt::format(R"({{"type":"uri","value":{}}})", QuotedText(text));
  std::string more;
  if (term.kind == Kind::kLangString) {
    more = R"(,"xml:lang":)" + QuotedText(term.text().annotation());
  } else if (term.kind != Kind::kString) {
    more = R"(,"datatype":)" + QuotedText(Datatype(term));
  }
  return fmt::format(R"({{"type":"literal","value":{}{}}})", QuotedText(text), more);
}

std::string JsonMembers(const Interpretation& reading) {
  return fmt::format(R"("description":{},"count":{},"sparql":{})", QuotedText(reading.description),
                     reading.count, QuotedText(reading.sparql));
}

std::string JsonOffer(const Offer& offer) {
  return fmt::format(R"({{"label":{},"count":{},"step":"{}"}})", QuotedText(offer.label),
                     offer.count, offer.step);
}

std::string JsonSelection(const ResultSet& set) {
  const auto step = [](const ResultSet::Step& each) {
    return fmt::format(R"({{"step":"{}","kind":"{}","description":{}}})", each.token,
                       each.is_pivot ? "pivot" : "facet", QuotedText(each.description));
  };
  const auto result = [](const ResultSet::Result& each) {
    return fmt::format(R"({{"term":{},"label":{}{}}})", JsonTerm(each.term.get()),
                       QuotedText(each.label),
                       each.sort_value ? R"(,"sort_value":)" + QuotedText(*each.sort_value) : "");
  };
  const auto facet = [](const ResultSet::Facet& each) {
    return fmt::format(R"({{"label":{},"values":{}}})", QuotedText(each.label),
                       JsonList(each.values, JsonOffer));
  };
  const auto order = [](const ResultSet::Order& each) {
    return fmt::format(R"({{"label":{},"sort":"{}"}})", QuotedText(each.label), each.token);
  };
  return fmt::format(R"({{"reading":"{}",{},"steps":{},"sort":{},"order":"{}","results":{},)"
                     R"("facets":{},"sorts":{},"pivots":{},"more":{}}})",
                     set.reading.id, JsonMembers(set.reading), JsonList(set.steps, step),
                     set.sort.empty() ? "null" : QuotedText(set.sort),
                     set.descending ? "desc" : "asc", JsonList(set.results, result),
                     JsonList(set.facets, facet), JsonList(set.sorts, order),
                     JsonList(set.pivots, JsonOffer), set.more);
}

std::string TextSelection(const ResultSet& set) {
  std::string text = fmt::format("\n{}\n\n", set.reading.sparql);
  for (const ResultSet::Result& result : set.results) {
    const Term term = result.term.get();
    text +=
        fmt::format("{}{}{}\n", result.label, result.sort_value ? "  " + *result.sort_value : "",
                    term.is_literal() ? "" : "  " + ToString(term));
  }
  text += fmt::format("({} of {})\n", set.results.size(), set.reading.count);
  const auto offers = [](const std::vector<Offer>& list) {
    return Joined(list, ", ",
                  [](const Offer& each) { return fmt::format("{} ({})", each.label, each.count); });
  };
  std::string offered;
  for (const auto& facet : set.facets) offered += facet.label + ": " + offers(facet.values) + '\n';
  if (!set.sorts.empty()) {
    offered += "Sort by: " + Joined(set.sorts, ", ", std::mem_fn(&ResultSet::Order::label)) + '\n';
  }
  if (!set.pivots.empty()) offered += "Related: " + offers(set.pivots) + '\n';
  return offered.empty() ? text : text + '\n' + offered;
}

}  // namespace

std::string JsonReport(const Findings& findings) {
  const auto reading = [](const Interpretation& each) {
    return fmt::format(R"({{"id":"{}",{},"score":{:.3g}}})", each.id, JsonMembers(each),
                       each.score);
  };
  return fmt::format(R"({{"words":{},"ignored":{},"interpretations":{},"selection":{}}})"
                     "\n",
                     QuotedText(findings.words), JsonList(findings.ignored, QuotedText),
                     JsonList(findings.interpretations, reading),
                     findings.selection ? JsonSelection(*findings.selection) : "null");
}

std::string TextReport(const Findings& findings) {
  if (!findings.selection) return "No reading of these words has results.\n";
  std::string text;
  for (const Interpretation& each : findings.interpretations) {
    text += fmt::format("{} {}  {} ({})\n", each.id == findings.selection->reading.id ? '*' : ' ',
                        each.id, each.description, each.count);
  }
  if (!findings.ignored.empty())
    text += fmt::format("Ignored: {}\n", fmt::join(findings.ignored, " "));
  return text + TextSelection(*findings.selection);
}

}  // namespace hopgraph::ask
