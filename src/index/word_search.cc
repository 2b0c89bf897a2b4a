// Term, full-text and n-gram search.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <set>

#include "index/search.h"
#include "index/words.h"

namespace hopgraph {
namespace {

constexpr size_t kPhraseWords = 3;

// The result lasts until the thread's next call.
const Words& WordsOfValue(Tokenizer tokenizer, Term value) {
  thread_local Words words;
  words.Split(tokenizer, value);
  return words;
}

// For the phrases of `length` words that begin in [first, end).
TokenQuery QueryOfPhrases(Tokenizer tokenizer, const Words& words, size_t length, size_t first,
                          size_t end, WordsNeeded needed) {
  std::set<std::string_view> distinct;
  for (size_t i = first; i < end; ++i) distinct.insert(WordToken(words.Phrase(i, length)));
  TokenQuery query{.tokenizer = tokenizer};
  for (const std::string_view token : distinct) {
    query.tokens.Append(query.tokens.arena().Make(Kind::kString, token));
  }
  if (needed == WordsNeeded::kAll) query.needed = std::max<size_t>(distinct.size(), 1);
  return query;
}

// A longer text cannot share the token of one that is shorter than a token may be.
bool HasOwnToken(std::string_view text) { return text.size() < kLongestWordToken; }

class WordSearch final : public ValueSearch {
 public:
  WordSearch(Tokenizer tokenizer, WordsNeeded needed, Term query)
      : tokenizer_(tokenizer), needed_(needed) {
    words_.Split(tokenizer, query);
    for (size_t i = 0; i < words_.size(); ++i) numbers_.try_emplace(words_[i], numbers_.size());
  }

  std::optional<bool> Matches(Term value) const override {
    if (!IsText(value)) return std::nullopt;
    const Words& words = WordsOfValue(tokenizer_, value);
    size_t missing = needed_ == WordsNeeded::kAll ? numbers_.size() : 1;
    if (words.size() < missing) return false;
    thread_local std::vector<uint8_t> seen;
    seen.assign(missing, 0);
    for (size_t i = 0; i < words.size(); ++i) {
      const auto found = numbers_.find(words[i]);
      if (found == numbers_.end()) continue;
      if (needed_ == WordsNeeded::kAny) return true;
      if (std::exchange(seen[found->second], 1) == 0 && --missing == 0) return true;
    }
    return false;
  }

  std::optional<TokenQuery> Tokens() const override {
    return QueryOfPhrases(tokenizer_, words_, 1, 0, words_.size(), needed_);
  }

  bool TokensSuffice() const override {
    return std::ranges::all_of(numbers_, [](const auto& word) { return HasOwnToken(word.first); });
  }

 private:
  const Tokenizer tokenizer_;
  const WordsNeeded needed_;
  Words words_;
  absl::flat_hash_map<std::string_view, size_t> numbers_;  // Of the distinct words, from 0.
};

// The index lists single stems and pairs of them.
class PhraseSearch final : public ValueSearch {
 public:
  explicit PhraseSearch(Term query) {
    words_.Split(Tokenizer::kNGram, query);
    length_ = std::clamp<size_t>(words_.size(), 1, kPhraseWords);
    for (size_t i = 0; i + length_ <= words_.size(); ++i)
      phrases_.insert(words_.Phrase(i, length_));
  }

  std::optional<bool> Matches(Term value) const override {
    if (!IsText(value)) return std::nullopt;
    const Words& words = WordsOfValue(Tokenizer::kNGram, value);
    for (size_t i = 0; i + length_ <= words.size(); ++i) {
      if (phrases_.contains(words.Phrase(i, length_))) return true;
    }
    return false;
  }

  std::optional<TokenQuery> Tokens() const override {
    TokenQuery any{.tokenizer = Tokenizer::kNGram};
    const size_t listed = std::min<size_t>(length_, 2);
    for (size_t i = 0; i + length_ <= words_.size(); ++i) {
      any.parts.push_back(QueryOfPhrases(Tokenizer::kNGram, words_, listed, i,
                                         i + length_ - listed + 1, WordsNeeded::kAll));
    }
    return any;
  }

 private:
  Words words_;
  size_t length_ = 1;
  absl::flat_hash_set<std::string_view> phrases_;
};

Status CheckQueryIsText(Term query) {
  return IsText(query) ? OkStatus() : InvalidArgument("the words to search for must be a string");
}

}  // namespace

ValueSearchOr MakeWordSearch(Tokenizer tokenizer, WordsNeeded needed, Term query) {
  HG_RETURN_IF_ERROR(CheckQueryIsText(query));
  return std::make_unique<WordSearch>(tokenizer, needed, query);
}

ValueSearchOr MakePhraseSearch(Term query) {
  HG_RETURN_IF_ERROR(CheckQueryIsText(query));
  return std::make_unique<PhraseSearch>(query);
}

}  // namespace hopgraph
