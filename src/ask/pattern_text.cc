#include "ask/pattern_text.h"

#include <fmt/format.h>

#include "index/words.h"
#include "term/literal.h"

namespace hopgraph::ask {
namespace {

class GroupWriter {
 public:
  GroupWriter(const Summary& summary, const Pattern& pattern, bool with_types)
      : summary_(summary), pattern_(pattern), with_types_(with_types) {}

  std::string Write(size_t vertex, std::optional<size_t> parent, const std::string& name) {
    std::string text;
    for (const auto& [key, branch] : SortedBranches(vertex, parent)) {
      const std::optional<Condition>& condition = pattern_.vertices[branch.target].condition;
      const bool is_constant = condition && condition->type == Condition::Type::kEquals;
      const std::string other =
          is_constant ? ToString(condition->value.get()) : fmt::format("?v{}", ++variables_);
      text += fmt::format("  {} <{}> {} .\n", branch.hop.forward ? name : other,
                          summary_.properties[branch.hop.property].iri,
                          branch.hop.forward ? other : name);
      if (condition && !is_constant) text += FilterText(*condition, other);
      text += Write(branch.target, vertex, other);
    }
    return text;
  }

 private:
  static std::string FilterText(const Condition& condition, const std::string& variable) {
    const std::string value = ToString(condition.value.get());
    if (condition.type == Condition::Type::kInYear) {
      return fmt::format("  FILTER (YEAR({}) = {})\n", variable,
                         condition.value.get().signed_value());
    }
    const bool by_stems = condition.type == Condition::Type::kHasStems;
    return fmt::format("  FILTER <urn:hopgraph:fn:{}>({}, {})\n",
                       by_stems ? "allOfText" : "allOfTerms", variable, value);
  }

  // By a key that says all that lies beyond each.
  std::multimap<std::string, Pattern::Branch> SortedBranches(size_t vertex,
                                                             std::optional<size_t> parent) const {
    std::multimap<std::string, Pattern::Branch> sorted;
    for (const Pattern::Branch& branch : pattern_.Branches(vertex, parent)) {
      const Property& property = summary_.properties[branch.hop.property];
      if (property.is_type && !with_types_) continue;
      const std::optional<Condition>& condition = pattern_.vertices[branch.target].condition;
      std::string key = fmt::format("{}{}{}{}(", !property.is_type, property.iri,
                                    branch.hop.forward, condition ? condition->label : "");
      for (const auto& below : SortedBranches(branch.target, vertex)) key += below.first;
      sorted.emplace(key + ')', branch);
    }
    return sorted;
  }

  const Summary& summary_;
  const Pattern& pattern_;
  const bool with_types_;
  size_t variables_ = 0;
};

// A noun, and the clauses that follow it.
struct NounPhrase {
  std::string Text() const {
    const std::string head = noun.empty() ? "anything" : noun;
    return clauses.empty() ? head : fmt::format("{} {}", head, fmt::join(clauses, " and "));
  }
  std::string Nested() const { return clauses.empty() ? Text() : '(' + Text() + ')'; }

  std::string noun;
  std::vector<std::string> clauses;
};

NounPhrase PhraseOf(const Summary& summary, const Pattern& pattern, size_t vertex,
                    std::optional<size_t> parent) {
  if (const auto& condition = pattern.vertices[vertex].condition) {
    const bool is_text =
        condition->type == Condition::Type::kEquals && IsText(condition->value.get());
    return {is_text ? "“" + condition->label + "”" : condition->label};
  }
  NounPhrase phrase;
  std::vector<Pattern::Branch> others;
  std::vector<std::string> nouns;
  std::vector<std::string> names;
  for (const Pattern::Branch& branch : pattern.Branches(vertex, parent)) {
    const Property& property = summary.properties[branch.hop.property];
    const std::optional<Condition>& condition = pattern.vertices[branch.target].condition;
    if (condition && property.is_type) {
      nouns.push_back(condition->label);
    } else if (condition && parent && property.is_full_name() && IsText(condition->value.get())) {
      names.push_back(condition->label);
    } else {
      others.push_back(branch);
    }
  }
  if (!names.empty()) nouns.push_back(fmt::format("“{}”", fmt::join(names, "” and “")));
  phrase.noun = fmt::format("{}", fmt::join(nouns, " "));
  for (const Pattern::Branch& branch : others) {
    const Property& property = summary.properties[branch.hop.property];
    const std::string target = PhraseOf(summary, pattern, branch.target, vertex).Nested();
    if (!property.preposition.empty()) {
      phrase.clauses.push_back(branch.hop.forward
                                   ? fmt::format("{} {}", property.label, target)
                                   : fmt::format("where {} {} it", target, property.label));
    } else if (branch.hop.forward) {
      phrase.clauses.push_back(fmt::format("with {} {}", property.label, target));
    } else if (phrase.noun.empty()) {
      phrase.noun = fmt::format("the {} of {}", property.label, target);
    } else {
      phrase.clauses.push_back(fmt::format("that is the {} of {}", property.label, target));
    }
  }
  return phrase;
}

// FNV-1a, which is the same in every process.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100'0000'01b3;
  return hash;
}

}  // namespace

std::string GroupText(const Summary& summary, const Pattern& pattern, bool with_types) {
  return GroupWriter(summary, pattern, with_types).Write(pattern.result, {}, "?result");
}

std::string SelectText(const Summary& summary, const Pattern& pattern) {
  const std::string group = GroupText(summary, pattern);
  if (!pattern.order) return fmt::format("SELECT DISTINCT ?result WHERE {{\n{}}}", group);
  const bool descending = pattern.order->descending;
  return fmt::format(
      "SELECT ?result ({}(?value) AS ?key) WHERE {{\n{}  OPTIONAL {{ ?result <{}> ?value }}\n}} "
      "GROUP BY ?result ORDER BY {} ?result",
      descending ? "MAX" : "MIN", group, summary.properties[pattern.order->property].iri,
      descending ? "DESC(?key)" : "(!BOUND(?key)) ?key");
}

Interpretation Present(const Summary& summary, const Pattern& pattern) {
  Interpretation shown{.description = PhraseOf(summary, pattern, pattern.result, {}).Text(),
                       .sparql = SelectText(summary, pattern)};
  if (pattern.order) {
    shown.description += ", by " + summary.properties[pattern.order->property].label;
  }
  shown.id = fmt::format("{:016x}", StableHash(shown.sparql));
  return shown;
}

std::string HopLabel(const Summary& summary, Hop hop) {
  const Property& property = summary.properties[hop.property];
  if (hop.forward) return property.label;
  return property.label + (property.preposition.empty() ? " of" : " these");
}

}  // namespace hopgraph::ask
