// The indexes that a schema can ask for, and the keys under which they list a value.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "term/column.h"

namespace hopgraph {

// The numbers are stored on disk. A tokenizer that changes its tokens takes a new number.
enum class Tokenizer : uint8_t {
  // Each of these has a family of its own.
  kTerm = 0,
  kFullText = 1,
  kTrigram = 2,
  kNGram = 3,
  kGeo = 4,
  kTime = 5,  // Has no tokens: it orders each subject's edges. See edge_time.h.
  // A graph in memory, which finds near vectors.
  kHnsw = 15,
  // The value index, which every tablet has, serves the rest.
  kExact = 16,
  kHash = 17,
  kSha256 = 18,
  kInt = 19,
  kFloat = 20,
  kBigFloat = 21,
  kBool = 22,
  kYear = 23,
  kMonth = 24,
  kDay = 25,
  kHour = 26,
};

constexpr bool HasTokenFamily(Tokenizer tokenizer) { return tokenizer <= Tokenizer::kTime; }

// As a schema writes it, such as "fulltext".
std::string_view NameOf(Tokenizer tokenizer);
std::optional<Tokenizer> FindTokenizer(std::string_view name);

// Appends the distinct tokens of `value`, in ascending order. Those of kTrigram and kGeo are
// kIntegers. The others are kStrings of at most 64 bytes, whose text `tokens` owns. A value that
// the tokenizer does not apply to has none, but see NonTextToken. Requires HasTokenFamily.
// Thread-safe.
void AppendTokens(Tokenizer tokenizer, Term value, Column& tokens);

// The one token that the text tokenizers give every literal that is not a string. A search of
// values converted to strings finds those under it.
OwnedTerm NonTextToken(Tokenizer tokenizer);

}  // namespace hopgraph
