// What full-text search knows of each language.
#pragma once

#include <memory>
#include <string_view>

namespace hopgraph {

struct LanguageRules {
  std::string_view code;
  const char* stemmer;          // Snowball's name for it, or null.
  std::string_view stop_words;  // In lower case, between spaces.
};

// Null for a language that has none.
const LanguageRules* FindLanguageRules(std::string_view code);

class Language {
 public:
  // By the first part of a language tag; English if that is not the code of a language. The result
  // belongs to the thread.
  static Language& Of(std::string_view tag);

  explicit Language(const LanguageRules* rules);
  ~Language();

  bool pairs_ideographs() const { return pairs_ideographs_; }
  // `word` is in lower case. Empty for a stop word. The result lasts until the next call.
  std::string_view Stem(std::string_view word);

 private:
  struct State;
  std::unique_ptr<State> state_;
  bool pairs_ideographs_ = false;
};

}  // namespace hopgraph
