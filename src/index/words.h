// Splits text into the words that term and full-text search compare.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/tokenizer.h"
#include "term/term.h"

namespace hopgraph {

// True for the values that text search applies to.
constexpr bool IsText(Term value) {
  return value.kind == Kind::kString || value.kind == Kind::kLangString;
}

inline constexpr size_t kLongestWordToken = 64;

// The key under which an index lists a word or a phrase.
constexpr std::string_view WordToken(std::string_view word) {
  return word.substr(0, kLongestWordToken);
}

// The words of one text, in order. Reusing it for the next text saves its allocations.
class Words {
 public:
  // Breaks `text`, which must be IsText, by the default rules of Unicode's annex 29, and puts each
  // word in lower case and NFKC. kFullText and kNGram then drop the stop words of the text's
  // language and stem the rest, and make overlapping pairs of Chinese and Japanese characters.
  void Split(Tokenizer tokenizer, Term text);

  size_t size() const { return starts_.size() - 1; }
  std::string_view operator[](size_t i) const { return Phrase(i, 1); }
  // `count` words from `first` on, with a space between them.
  std::string_view Phrase(size_t first, size_t count) const {
    return {text_.data() + starts_[first], starts_[first + count] - starts_[first] - 1};
  }

 private:
  void AddStems(Term text);
  void Add(std::string_view word);
  // The result lasts until the next call.
  std::string_view Fold(std::string_view word);
  void AddPairs(std::string_view characters);

  std::string text_;  // A space follows each word.
  std::vector<size_t> starts_ = {0};
  std::string folded_;
};

}  // namespace hopgraph
