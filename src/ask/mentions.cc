#include "ask/mentions.h"

#include <absl/strings/ascii.h>

#include <tuple>

#include "base/text.h"
#include "cluster/cluster.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::ask {
namespace {

constexpr double kValueWeight = 0.9;  // A word that names a class or a property mostly means that.
constexpr size_t kMostSchemaMentions = 6;  // Of one phrase.
constexpr size_t kMostCategories = 3;      // Of one value.
constexpr size_t kLongestSearch = 4;       // In words.
constexpr size_t kMostSearchedProperties = 3;
constexpr uint64_t kMostScannedTexts = 5000;
constexpr size_t kMostMentionsInPhrasing = 7;
constexpr size_t kMostPhrasings = 128;
constexpr size_t kMostOfSameWords = 32;  // So that some which leave a word out are kept.

// 1 for the same word, less for one that only starts alike, as "directed" and "director" do.
double Likeness(const Word& word, const Word& name) {
  if (word.text == name.text || IsPluralOf(word, name)) return 1;
  if (word.stem == name.stem) return 0.9;
  const auto shared =
      static_cast<size_t>(std::ranges::mismatch(word.stem, name.stem).in1 - word.stem.begin());
  const auto [shorter, longer] = std::minmax({word.stem.size(), name.stem.size()});
  return shared >= 4 && shared + 1 >= shorter && shared + 4 >= longer ? 0.65 : 0;
}

// The ways in which a phrase could be stored.
std::vector<OwnedTerm> SpellingsOf(std::span<const Word> phrase, const std::string& language) {
  const std::string typed(TypedText(phrase));
  std::string capitalised = typed;
  for (const Word& word : phrase) {
    char& first = capitalised[static_cast<size_t>(word.typed.data() - phrase[0].typed.data())];
    first = absl::ascii_toupper(static_cast<unsigned char>(first));
  }
  std::vector<OwnedTerm> spellings;
  for (const std::string& text : {typed, capitalised}) {
    spellings.emplace_back(Kind::kString, text);
    if (!language.empty()) spellings.emplace_back(Kind::kLangString, text, language);
    if (capitalised == typed) break;
  }
  if (!absl::ascii_isdigit(static_cast<unsigned char>(typed[0]))) return spellings;
  TextArena arena;
  for (const char* type : {"integer", "int", "long", "decimal", "double", "date", "gYear"}) {
    spellings.emplace_back(MakeLiteral(typed, std::string(xsd::kPrefix) + type, arena));
  }
  return spellings;
}

class MentionFinder {
 public:
  MentionFinder(GraphReader& graph, const Summary& summary, std::span<const Word> words)
      : graph_(graph), summary_(summary), words_(words) {}

  StatusOr<std::vector<Mention>> Run() && {
    for (size_t begin = 0; begin < words_.size(); ++begin) AddSchemaMentions(begin);
    const size_t of_schema = mentions_.size();
    for (size_t begin = 0; begin < words_.size(); ++begin) {
      for (size_t end = begin + 1; end <= words_.size(); ++end) {
        AddListedValues(begin, end, /*is_all_values=*/of_schema == 0);
        const auto overlaps = [&](const Mention& m) { return m.begin < end && begin < m.end; };
        if (std::ranges::none_of(std::span(mentions_).first(of_schema), overlaps)) {
          AddSearches(begin, end);
        }
      }
      AddYears(begin);
    }
    HG_RETURN_IF_ERROR(AddStoredValues());
    return std::move(mentions_);
  }

 private:
  std::span<const Word> Phrase(size_t begin, size_t end) const {
    return words_.subspan(begin, end - begin);
  }

  void AddSchemaMentions(size_t begin) {
    if (words_[begin].is_stop()) return;
    std::map<std::tuple<size_t, bool, uint32_t>, Mention> best;
    for (const SchemaName& name : summary_.names) {
      double likeness = 1;
      size_t matched = 0;
      auto next = name.words.begin();
      for (size_t at = begin; at < words_.size(); ++at) {
        if (words_[at].is_stop()) continue;
        next = std::find_if(next, name.words.end(),
                            [&](const Word& word) { return Likeness(words_[at], word) > 0; });
        if (next == name.words.end()) break;
        likeness *= Likeness(words_[at], *next);
        const double score = likeness * (++matched == name.words.size() ? 1 : 0.75);
        Mention& mention = best[{at, !name.of_class, name.target}];
        if (score > mention.score) {
          mention = MentionOf(name, begin, at + 1, score);
          mention.plural = IsPluralOf(words_[at], *next);
        }
        ++next;
      }
    }
    std::vector<Mention> ranked;
    ranked.reserve(best.size());
    for (auto& [key, mention] : best) ranked.push_back(std::move(mention));
    std::ranges::stable_sort(ranked, std::greater(), &Mention::score);
    std::vector<size_t> taken(words_.size() + 1);
    for (Mention& mention : ranked) {
      if (++taken[mention.end] <= kMostSchemaMentions) mentions_.push_back(std::move(mention));
    }
  }

  Mention MentionOf(const SchemaName& name, size_t begin, size_t end, double score) const {
    if (!name.of_class) {
      return {Mention::Type::kProperty,
              begin,
              end,
              0.97 * score,
              false,
              name.target,
              {},
              summary_.properties[name.target].subject_shapes};
    }
    const NodeClass& named = summary_.classes[name.target];
    return {.type = Mention::Type::kClass,
            .begin = begin,
            .end = end,
            .score = score,
            .property = named.property,
            .condition = {.value = named.term,
                          .label = named.label,
                          .subjects = summary_.NodesOf(named.shapes)},
            .shapes = named.shapes};
  }

  Mention& AddValue(size_t begin, size_t end, double score, PropertyId property,
                    Condition condition) {
    return mentions_.emplace_back(Mention{Mention::Type::kValue, begin, end, kValueWeight * score,
                                          false, property, std::move(condition),
                                          summary_.properties[property].subject_shapes});
  }

  static Condition Equals(Term value, uint64_t subjects) {
    return {Condition::Type::kEquals, OwnedTerm(value), LocalText(value),
            static_cast<double>(subjects)};
  }

  void AddListedValues(size_t begin, size_t end, bool is_all_values) {
    for (const Lexicon::Match& match : summary_.lexicon.Find(Phrase(begin, end))) {
      const Lexicon::Entry& entry = *match.entry;
      Mention& value =
          AddValue(begin, end, match.score, entry.property, Equals(entry.text, entry.subjects));
      value.shapes = entry.shapes;
      if (match.whole && (match.plural || is_all_values)) AddCategories(value, match.plural);
    }
  }

  void AddCategories(Mention value, bool plural) {
    value.type = Mention::Type::kCategory;
    value.score *= plural ? 1.05 : 0.4;
    size_t added = 0;
    for (const auto& [hop, reach] : summary_.HopsFrom(value.shapes)) {
      if (hop.forward || ++added > kMostCategories) continue;
      value.via = hop.property;
      mentions_.push_back(value);
    }
  }

  // In the texts that are too long for the lexicon, if they are few or have an index.
  void AddSearches(size_t begin, size_t end) {
    if (end - begin > kLongestSearch || words_[begin].is_stop() || words_[end - 1].is_stop())
      return;
    const std::string_view text = TypedText(Phrase(begin, end));
    size_t added = 0;
    for (PropertyId id = 0; id < summary_.properties.size(); ++id) {
      const Property& property = summary_.properties[id];
      if (!property.is_prose) continue;
      const PredicateSchema* schema = graph_.snapshot().schema().Find(property.node);
      const bool by_stems = schema != nullptr && schema->Index(Tokenizer::kFullText) != nullptr;
      const bool by_words = schema != nullptr && schema->Index(Tokenizer::kTerm) != nullptr;
      if (!by_stems && !by_words && property.statements > kMostScannedTexts) continue;
      if (++added > kMostSearchedProperties) return;
      const Kind kind = summary_.language.empty() ? Kind::kString : Kind::kLangString;
      AddValue(begin, end, 0.3, id,
               {by_words && !by_stems ? Condition::Type::kHasWords : Condition::Type::kHasStems,
                OwnedTerm(kind, text, summary_.language), fmt::format("mentioning “{}”", text),
                kMostScannedTexts});
    }
  }

  void AddYears(size_t at) {
    const std::string& text = words_[at].text;
    if (text.size() != 4 || !AllDigits(text)) return;
    for (PropertyId id = 0; id < summary_.properties.size(); ++id) {
      const Property& property = summary_.properties[id];
      if (!property.has_dates) continue;
      AddValue(at, at + 1, 0.8, id,
               {Condition::Type::kInYear, OwnedTerm(Term::Integer(std::stoi(text))), "in " + text,
                static_cast<double>(property.statements)});
    }
  }

  // Looks the phrases up in the value indexes, which have what the lexicon lacks: numbers, dates,
  // long texts, and all that was written since it was made.
  Status AddStoredValues() {
    std::multimap<Term, std::pair<size_t, size_t>> phrases;
    Column values;
    for (size_t begin = 0; begin < words_.size(); ++begin) {
      for (size_t end = begin + 1; end <= words_.size(); ++end) {
        if (std::ranges::all_of(Phrase(begin, end), &Word::is_stop)) continue;
        for (const OwnedTerm& spelling : SpellingsOf(Phrase(begin, end), summary_.language)) {
          const Term kept = values.arena().Copy(spelling.get());
          if (!phrases.contains(kept)) values.Append(kept);
          phrases.emplace(kept, std::pair(begin, end));
        }
      }
    }
    if (values.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const auto found,
                        graph_.Table("SELECT ?p ?o (COUNT(*) AS ?n) { VALUES ?o { $values } "
                                     "?s ?p ?o } GROUP BY ?p ?o ORDER BY DESC(?n) ?p ?o",
                                     {{"values", values}}));
    for (size_t row = 0; row < found[0].size(); ++row) {
      const auto& properties = summary_.properties;
      const auto property = std::ranges::find(properties, found[0][row].payload, &Property::node);
      if (property == properties.end() || property->is_type) continue;
      const auto id = static_cast<PropertyId>(property - properties.begin());
      const Term value = found[1][row];
      for (auto [each, last] = phrases.equal_range(value); each != last; ++each) {
        const std::pair<size_t, size_t> span = each->second;
        const bool is_known = std::ranges::any_of(mentions_, [&](const Mention& m) {
          return std::pair(m.begin, m.end) == span && m.property == id &&
                 m.condition.type == Condition::Type::kEquals && m.condition.value.get() == value;
        });
        if (is_known) continue;
        AddValue(span.first, span.second, 0.9, id, Equals(value, CountIn(found[2][row])));
      }
    }
    return OkStatus();
  }

  GraphReader& graph_;
  const Summary& summary_;
  const std::span<const Word> words_;
  std::vector<Mention> mentions_;
};

// The factor for leaving a word out: the better it matches, the less likely that is.
double CostOfIgnoring(std::span<const Word> words, size_t at, std::span<const Mention> mentions) {
  double best = 0;
  for (const Mention& mention : mentions) {
    if (mention.begin <= at && at < mention.end) best = std::max(best, mention.score);
  }
  // A stop word that ends the question, as in "antonyms of up", may be its point.
  if (words[at].is_stop()) return best > 0 && at + 1 == words.size() ? 0.1 : 1;
  return best == 0 ? 1 : best < 0.5 ? 0.05 : 0.02;
}

}  // namespace

StatusOr<std::vector<Mention>> FindMentions(GraphReader& graph, const Summary& summary,
                                            std::span<const Word> words) {
  return MentionFinder(graph, summary, words).Run();
}

std::vector<Phrasing> FindPhrasings(std::span<const Word> words,
                                    std::span<const Mention> mentions) {
  constexpr double kCostOfMention = 0.9;  // One long phrase beats two short ones.
  std::vector<std::vector<Phrasing>> ending_at(words.size() + 1);
  ending_at[0].emplace_back();
  for (size_t at = 0;; ++at) {
    std::vector<Phrasing>& starts = ending_at[at];
    std::ranges::stable_sort(starts, std::greater(), &Phrasing::score);
    std::map<uint32_t, size_t> kept;
    std::erase_if(starts,
                  [&](const Phrasing& each) { return ++kept[each.used_words] > kMostOfSameWords; });
    starts.resize(std::min(starts.size(), kMostPhrasings));
    if (at == words.size()) break;
    const double ignoring = CostOfIgnoring(words, at, mentions);
    for (const Phrasing& start : starts) {
      ending_at[at + 1].emplace_back(start).score *= ignoring;
      if (start.mentions.size() == kMostMentionsInPhrasing) continue;
      for (const Mention& mention : mentions) {
        if (mention.begin != at) continue;
        if (mention.end == at + 1 && words.size() > 1 && words[at].is_negation()) continue;
        Phrasing& longer = ending_at[mention.end].emplace_back(start);
        longer.mentions.push_back(&mention);
        longer.used_words |= (1U << mention.end) - (1U << mention.begin);
        longer.score *= mention.score * kCostOfMention;
      }
    }
  }
  std::erase_if(ending_at.back(), [](const Phrasing& each) { return each.mentions.empty(); });
  return std::move(ending_at.back());
}

}  // namespace hopgraph::ask
