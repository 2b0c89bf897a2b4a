// Fuzzy matching and regular expressions, which the trigram index serves.
#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "index/code_points.h"
#include "index/search.h"
#include "index/trigrams.h"
#include "index/words.h"

namespace hopgraph {
namespace {

constexpr size_t kLongestFuzzyText = 4096;
// Past this many fixed strings in a pattern, reading their lists costs about as much as a scan.
constexpr size_t kMostAtoms = 256;

// Each edit changes at most three trigrams.
std::optional<TokenQuery> QueryOfTrigrams(const std::vector<int64_t>& trigrams, size_t edits) {
  const std::set<int64_t> distinct(trigrams.begin(), trigrams.end());
  if ((distinct.size() + 2) / 3 <= edits) return std::nullopt;
  TokenQuery query{.tokenizer = Tokenizer::kTrigram, .needed = distinct.size() - 3 * edits};
  for (const int64_t trigram : distinct) query.tokens.Append(Term::Integer(trigram));
  return query;
}

void DecodeCharacters(std::string_view text, std::vector<UChar32>& characters) {
  characters.clear();
  for (size_t at = 0; at < text.size();) characters.push_back(NextCodePoint(text, at));
}

// Levenshtein's table, only as far from its diagonal as `most`.
bool WithinEdits(std::span<const UChar32> a, std::span<const UChar32> b, size_t most) {
  const auto [shorter, longer] = std::minmax({a.size(), b.size()});
  if (longer - shorter > most) return false;
  if (longer <= most) return true;
  thread_local std::vector<size_t> edits;
  edits.resize(b.size() + 1);
  std::iota(edits.begin(), edits.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    const size_t first = i > most ? i - most : 1;
    size_t diagonal = std::exchange(edits[first - 1], first == 1 ? i : most + 1);
    size_t fewest = edits[first - 1];
    for (size_t j = first; j <= std::min(b.size(), i + most); ++j) {
      const size_t replaced = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(edits[j], std::min({replaced, edits[j] + 1, edits[j - 1] + 1}));
      fewest = std::min(fewest, edits[j]);
    }
    if (fewest > most) return false;
  }
  return edits.back() <= most;
}

class FuzzySearch final : public ValueSearch {
 public:
  FuzzySearch(std::string_view text, size_t most_edits) : text_(text), most_edits_(most_edits) {
    DecodeCharacters(text, characters_);
  }

  std::optional<bool> Matches(Term value) const override {
    if (!IsText(value)) return std::nullopt;
    if (value.text().value().empty()) return false;
    thread_local std::vector<UChar32> characters;
    DecodeCharacters(value.text().value(), characters);
    return WithinEdits(characters, characters_, most_edits_);
  }

  std::optional<TokenQuery> Tokens() const override {
    return QueryOfTrigrams(TrigramsOfWhole(text_), most_edits_);
  }

 private:
  const std::string text_;
  const size_t most_edits_;
  std::vector<UChar32> characters_;
};

// RE2 finds the fixed strings of a pattern, its atoms, but hides how they combine. It only says
// whether a text with some set of them could match.
class AtomFormula {
 public:
  explicit AtomFormula(const std::string& pattern) : filter_(/*min_atom_len=*/3) {
    int id = 0;
    if (filter_.Add(pattern, RE2::Quiet, &id) == RE2::NoError) filter_.Compile(&atoms_);
  }

  // Disjoint sets of atoms; a matching text has an atom of each.
  std::vector<std::vector<std::string_view>> RequiredSets() const {
    std::vector<std::vector<std::string_view>> sets;
    if (atoms_.empty() || atoms_.size() > kMostAtoms) return sets;
    std::vector<int> taken;
    std::vector<int> rest(atoms_.size());
    std::iota(rest.begin(), rest.end(), 0);
    while (!rest.empty() && !CouldMatch(taken)) {
      // Grows a set of atoms that is not enough for a match. One of the others is then required.
      std::vector<int> present = taken;
      std::vector<int> left;
      sets.emplace_back();
      for (const int atom : rest) {
        present.push_back(atom);
        if (!CouldMatch(present)) {
          left.push_back(atom);
          continue;
        }
        present.pop_back();
        taken.push_back(atom);
        sets.back().emplace_back(atoms_[atom]);
      }
      if (sets.back().empty()) return {};
      rest = std::move(left);
    }
    return sets;
  }

 private:
  bool CouldMatch(const std::vector<int>& present) const {
    std::vector<int> patterns;
    filter_.AllPotentials(present, &patterns);
    return !patterns.empty();
  }

  re2::FilteredRE2 filter_;
  std::vector<std::string> atoms_;
};

class RegexpSearch final : public ValueSearch {
 public:
  explicit RegexpSearch(std::string_view pattern) : regex_(std::string(pattern), RE2::Quiet) {}

  const RE2& regex() const { return regex_; }

  std::optional<bool> Matches(Term value) const override {
    if (!IsText(value)) return std::nullopt;
    const std::string_view text = value.text().value();
    return regex_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
  }

  std::optional<TokenQuery> Tokens() const override {
    const AtomFormula formula(regex_.pattern());
    TokenQuery all{.tokenizer = Tokenizer::kTrigram};
    for (const auto& atoms : formula.RequiredSets()) {
      TokenQuery any{.tokenizer = Tokenizer::kTrigram};
      for (const std::string_view atom : atoms) {
        if (auto query = TokensOfSubstring(atom)) any.parts.push_back(*std::move(query));
      }
      // RE2 measures atoms in bytes, so one may be shorter than a trigram.
      if (any.parts.size() == atoms.size()) all.parts.push_back(std::move(any));
    }
    if (all.parts.empty()) return std::nullopt;
    all.needed = all.parts.size();
    return all;
  }

 private:
  const RE2 regex_;
};

}  // namespace

ValueSearchOr MakeFuzzySearch(std::string_view text, int64_t most_edits) {
  if (most_edits < 0) return InvalidArgument("the number of edits cannot be {}", most_edits);
  if (text.size() > kLongestFuzzyText) {
    return InvalidArgument("the text to match is longer than {} bytes", kLongestFuzzyText);
  }
  return std::make_unique<FuzzySearch>(text, static_cast<size_t>(most_edits));
}

ValueSearchOr MakeRegexpSearch(std::string_view pattern) {
  auto search = std::make_unique<RegexpSearch>(pattern);
  if (search->regex().ok()) return search;
  return InvalidArgument("invalid regular expression: {:.200}", search->regex().error());
}

std::optional<TokenQuery> TokensOfSubstring(std::string_view part) {
  return QueryOfTrigrams(TrigramsOfPart(part), 0);
}

}  // namespace hopgraph
