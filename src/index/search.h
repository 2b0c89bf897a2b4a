// Tests of a value against a query that is prepared once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "index/token_query.h"
#include "term/term.h"

namespace hopgraph {

// Thread-safe.
class ValueSearch {
 public:
  virtual ~ValueSearch() = default;

  // Nothing for a value that the search does not apply to.
  virtual std::optional<bool> Matches(Term value) const = 0;
  // What the tokens of every matching value satisfy; nothing if that would rule out no value.
  virtual std::optional<TokenQuery> Tokens() const = 0;
  // True if every value whose tokens satisfy Tokens() matches.
  virtual bool TokensSuffice() const { return false; }
};

// A query that is malformed, or of the wrong type, fails with InvalidArgument.
using ValueSearchOr = StatusOr<std::unique_ptr<const ValueSearch>>;

enum class WordsNeeded : bool { kAny, kAll };

// `tokenizer` is kTerm or kFullText. A query without words matches nothing.
ValueSearchOr MakeWordSearch(Tokenizer tokenizer, WordsNeeded needed, Term query);
// Matches a text that has some three consecutive stems of the query, or all if it has fewer.
ValueSearchOr MakePhraseSearch(Term query);
// Counts the characters inserted, deleted or replaced. The empty value matches nothing.
ValueSearchOr MakeFuzzySearch(std::string_view text, int64_t most_edits);
// `pattern` is in RE2's syntax, and may match anywhere.
ValueSearchOr MakeRegexpSearch(std::string_view pattern);
// For the texts that contain `part`.
std::optional<TokenQuery> TokensOfSubstring(std::string_view part);

// How a value must lie to the query's geometry.
enum class GeoRelation : uint8_t { kNear, kWithin, kContains, kIntersects };

// `geometry` is what ParseOutlines takes. `metres` is for kNear.
ValueSearchOr MakeGeoSearch(GeoRelation relation, std::string_view geometry, double metres);

}  // namespace hopgraph
