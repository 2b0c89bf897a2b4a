#include "index/words.h"

#include <absl/strings/ascii.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "base/status.h"
#include "index/code_points.h"
#include "index/language.h"
#include "index/word_breaks.h"

namespace hopgraph {

void Words::Split(Tokenizer tokenizer, Term text) {
  text_.clear();
  starts_.resize(1);
  if (tokenizer != Tokenizer::kTerm) return AddStems(text);
  for (std::string_view rest = text.text().value(); !rest.empty();) {
    Add(Fold(TakeWord(rest).text));
  }
}

void Words::AddStems(Term text) {
  Language& language = Language::Of(text.text().annotation());
  std::string_view run;  // Ideographs with nothing between them.
  for (std::string_view rest = text.text().value(); !rest.empty();) {
    const WordSpan word = TakeWord(rest);
    const bool paired = word.ideographic && language.pairs_ideographs();
    if (paired && run.data() + run.size() == word.text.data()) {
      run = {run.data(), run.size() + word.text.size()};
      continue;
    }
    if (!run.empty()) AddPairs(Fold(run));
    run = paired ? word.text : std::string_view();
    if (!paired) Add(language.Stem(Fold(word.text)));
  }
  if (!run.empty()) AddPairs(Fold(run));
}

void Words::Add(std::string_view word) {
  if (word.empty()) return;
  text_.append(word).push_back(' ');
  starts_.push_back(text_.size());
}

std::string_view Words::Fold(std::string_view word) {
  folded_.resize(word.size());
  unsigned bits = 0;
  for (size_t i = 0; i < word.size(); ++i) {
    bits |= static_cast<unsigned char>(word[i]);
    folded_[i] = absl::ascii_tolower(static_cast<unsigned char>(word[i]));
  }
  if (bits < 0x80) return folded_;

  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* nfkc = icu::Normalizer2::getNFKCInstance(error);
  HG_CHECK(nfkc != nullptr);
  const icu::UnicodeString normal = nfkc->normalize(icu::UnicodeString::fromUTF8(folded_), error);
  icu::UnicodeString lower;
  for (int32_t at = 0; at < normal.length(); at = normal.moveIndex32(at, 1)) {
    lower.append(u_tolower(normal.char32At(at)));
  }
  folded_.clear();
  return lower.toUTF8String(folded_);
}

void Words::AddPairs(std::string_view characters) {
  size_t first = 0;
  size_t second = 0;
  NextCodePoint(characters, second);
  if (second == characters.size()) Add(characters);
  while (second < characters.size()) {
    size_t end = second;
    NextCodePoint(characters, end);
    Add(characters.substr(first, end - first));
    first = second;
    second = end;
  }
}

}  // namespace hopgraph
