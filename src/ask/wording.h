// The words of questions, of labels and of IRIs, made comparable.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "term/term.h"

namespace hopgraph::ask {

struct Word {
  bool is_stop() const { return stem.empty(); }
  // In English. A reading that left one of these out would answer another question.
  bool is_negation() const;
  bool is_alternative() const { return text == "or"; }
  bool is_comparison() const;

  std::string_view typed;  // A part of the text that was split.
  std::string text;        // In lower case, and without a possessive ending.
  std::string stem;
};

// Splits as full-text search does, by the rules of the language with this tag, but keeps stop
// words.
std::vector<Word> SplitWords(std::string_view text, std::string_view language);

// The text from the first of some consecutive words to the last.
std::string_view TypedText(std::span<const Word> words);

// Whether `word` looks like the plural of `singular`.
bool IsPluralOf(const Word& word, const Word& singular);

// The lexical form of a literal, or the last part of a name with its escapes undone.
std::string LocalText(Term term);

// "isPartOf" and "is_part_of" become "is part of".
std::string SpacedName(std::string_view name);

}  // namespace hopgraph::ask
