#include "ask/wording.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>

#include <array>

#include "base/text.h"
#include "formats/lexical.h"
#include "index/language.h"
#include "index/word_breaks.h"
#include "index/words.h"
#include "term/literal.h"

namespace hopgraph::ask {
namespace {

std::string Unescaped(std::string_view text) {
  const std::string decoded = PercentDecoded(std::string(text));
  return FindInvalidUtf8(decoded) == std::string_view::npos ? decoded : std::string(text);
}

}  // namespace

bool Word::is_negation() const {
  constexpr std::array kWords = {"except", "excluding", "never", "no",
                                 "non",    "nor",       "not",   "without"};
  return absl::c_linear_search(kWords, text) || text.ends_with("n't") || text.ends_with("n’t");
}

bool Word::is_comparison() const {
  constexpr std::array kWords = {"above", "after", "before", "below", "between", "least",
                                 "most",  "over",  "since",  "than",  "under",   "until"};
  return absl::c_linear_search(kWords, text);
}

std::vector<Word> SplitWords(std::string_view text, std::string_view language) {
  Language& rules = Language::Of(language);
  Words folded;
  folded.Split(Tokenizer::kTerm, OwnedTerm(Kind::kString, text).get());
  std::vector<Word> words(folded.size());
  for (size_t at = 0; at < words.size(); ++at) {
    std::string_view word = folded[at];
    for (const std::string_view possessive : {"'s", "’s"}) {
      if (word.ends_with(possessive)) word.remove_suffix(possessive.size());
    }
    words[at] = {TakeWord(text).text, std::string(word), std::string(rules.Stem(word))};
  }
  return words;
}

std::string_view TypedText(std::span<const Word> words) {
  return {words.front().typed.begin(), words.back().typed.end()};
}

bool IsPluralOf(const Word& word, const Word& singular) {
  return word.stem == singular.stem && word.text.ends_with('s') &&
         word.text.size() > singular.text.size() && word.text.size() <= singular.text.size() + 2;
}

std::string LocalText(Term term) {
  LexicalBuffer buffer;
  const std::string_view text = Lexical(term, buffer);
  if (term.kind != Kind::kName || term.is_blank_name()) return std::string(text);
  const std::string_view last = text.substr(text.find_last_of("#/:") + 1);
  return Unescaped(last.empty() ? text : last);
}

std::string SpacedName(std::string_view name) {
  std::string spaced;
  unsigned char previous = 0;
  for (const char each : name) {
    const auto c = static_cast<unsigned char>(each);
    if (absl::ascii_isupper(c) && absl::ascii_islower(previous)) spaced += ' ';
    spaced += c == '_' || c == '.' || c == '-' ? ' ' : absl::ascii_tolower(c);
    previous = c;
  }
  return spaced;
}

}  // namespace hopgraph::ask
