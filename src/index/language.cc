#include "index/language.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_split.h>
#include <libstemmer.h>
#include <unicode/uloc.h>

#include <map>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/text.h"

namespace hopgraph {

struct Language::State {
  struct KnownStem {
    std::string word;
    std::string stem;
  };
  static constexpr size_t kKnownStems = 4096;
  static constexpr size_t kLongestKnownWord = 32;

  std::string_view Compute(std::string_view word) const {
    if (stop_words.contains(word)) return {};
    if (!stemmer) return word;
    const sb_symbol* stem =
        sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                        static_cast<int>(word.size()));
    HG_CHECK(stem != nullptr);
    const auto size = static_cast<size_t>(sb_stemmer_length(stemmer.get()));
    return size == 0 ? word : std::string_view(reinterpret_cast<const char*>(stem), size);
  }

  absl::flat_hash_set<std::string_view> stop_words;
  std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)> stemmer{nullptr, sb_stemmer_delete};
  // By hash. A few words make up most of any text, and stemming is slower than looking up.
  std::vector<KnownStem> known;
};

Language& Language::Of(std::string_view tag) {
  thread_local std::map<const LanguageRules*, Language> languages;
  std::string code = Lowercase(tag.empty() ? "en" : tag.substr(0, tag.find_first_of("-_")));
  const LanguageRules* rules = FindLanguageRules(code);
  if (rules == nullptr && *uloc_getISO3Language(code.c_str()) == '\0') {
    rules = FindLanguageRules("en");
  }
  return languages.try_emplace(rules, rules).first->second;
}

Language::Language(const LanguageRules* rules) : state_(std::make_unique<State>()) {
  if (rules == nullptr) return;
  pairs_ideographs_ = rules->code == "zh" || rules->code == "ja" || rules->code == "ko";
  const absl::string_view list(rules->stop_words.data(), rules->stop_words.size());
  for (const absl::string_view word : absl::StrSplit(list, ' ', absl::SkipEmpty())) {
    state_->stop_words.emplace(word.data(), word.size());
  }
  if (rules->stemmer == nullptr) return;
  state_->stemmer.reset(sb_stemmer_new(rules->stemmer, "UTF_8"));
  HG_CHECK(state_->stemmer != nullptr);
  state_->known.resize(State::kKnownStems);
}

Language::~Language() = default;

std::string_view Language::Stem(std::string_view word) {
  if (word.empty()) return word;
  if (!state_->stemmer || word.size() > State::kLongestKnownWord) return state_->Compute(word);
  State::KnownStem& known = state_->known[absl::HashOf(word) % State::kKnownStems];
  if (known.word != word) {
    known.word = word;
    known.stem = state_->Compute(word);
  }
  return known.stem;
}

}  // namespace hopgraph
