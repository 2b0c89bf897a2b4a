#include "index/tokenizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "base/unique.h"
#include "index/region.h"
#include "index/trigrams.h"
#include "index/words.h"

namespace hopgraph {
namespace {

constexpr auto kTokenizerNames = std::to_array<std::pair<Tokenizer, std::string_view>>({
    {Tokenizer::kTerm, "term"},
    {Tokenizer::kFullText, "fulltext"},
    {Tokenizer::kTrigram, "trigram"},
    {Tokenizer::kNGram, "ngram"},
    {Tokenizer::kGeo, "geo"},
    {Tokenizer::kTime, "time"},
    {Tokenizer::kHnsw, "hnsw"},
    {Tokenizer::kExact, "exact"},
    {Tokenizer::kHash, "hash"},
    {Tokenizer::kSha256, "sha256"},
    {Tokenizer::kInt, "int"},
    {Tokenizer::kFloat, "float"},
    {Tokenizer::kBigFloat, "bigfloat"},
    {Tokenizer::kBool, "bool"},
    {Tokenizer::kYear, "year"},
    {Tokenizer::kMonth, "month"},
    {Tokenizer::kDay, "day"},
    {Tokenizer::kHour, "hour"},
});

void AppendNumberTokens(std::vector<int64_t> numbers, Column& tokens) {
  SortUnique(numbers);
  for (const int64_t number : numbers) tokens.Append(Term::Integer(number));
}

void AppendWordTokens(Tokenizer tokenizer, Term value, Column& tokens) {
  thread_local Words words;
  words.Split(tokenizer, value);
  std::vector<std::string_view> texts;
  texts.reserve(words.size() * 2);
  for (size_t i = 0; i < words.size(); ++i) {
    texts.push_back(WordToken(words[i]));
    if (tokenizer == Tokenizer::kNGram && i > 0) texts.push_back(WordToken(words.Phrase(i - 1, 2)));
  }
  SortUnique(texts);
  for (const std::string_view text : texts) tokens.Append(tokens.arena().Make(Kind::kString, text));
}

}  // namespace

std::string_view NameOf(Tokenizer tokenizer) {
  for (const auto& [known, name] : kTokenizerNames) {
    if (known == tokenizer) return name;
  }
  return "unknown";
}

std::optional<Tokenizer> FindTokenizer(std::string_view name) {
  for (const auto& [tokenizer, known] : kTokenizerNames) {
    if (known == name) return tokenizer;
  }
  return std::nullopt;
}

OwnedTerm NonTextToken(Tokenizer tokenizer) {
  if (tokenizer == Tokenizer::kTrigram) return OwnedTerm(Term::Integer(-1));
  return {Kind::kString, ""};
}

void AppendTokens(Tokenizer tokenizer, Term value, Column& tokens) {
  HG_CHECK(HasTokenFamily(tokenizer));
  if (tokenizer == Tokenizer::kTime) return;
  if (tokenizer == Tokenizer::kGeo) {
    Region region;
    if (region.AssignValue(value)) AppendNumberTokens(region.Cells(), tokens);
  } else if (!IsText(value)) {
    if (value.is_literal()) tokens.AppendCopy(NonTextToken(tokenizer).get());
  } else if (tokenizer == Tokenizer::kTrigram) {
    AppendNumberTokens(TrigramsOfWhole(value.text().value()), tokens);
  } else {
    AppendWordTokens(tokenizer, value, tokens);
  }
}

}  // namespace hopgraph
