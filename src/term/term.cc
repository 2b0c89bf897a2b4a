#include "term/term.h"

#define XXH_INLINE_ALL
#include <absl/strings/ascii.h>
#include <xxhash.h>

#include <algorithm>
#include <new>

namespace hopgraph {

const Text* Text::Place(void* memory, std::string_view value, std::string_view annotation) {
  char* characters = static_cast<char*>(memory) + sizeof(Text);
  std::ranges::copy(annotation, std::ranges::copy(value, characters).out);
  return new (memory)
      Text(static_cast<uint32_t>(XXH3_64bits(value.data(), value.size())),
           static_cast<uint32_t>(value.size()), static_cast<uint32_t>(annotation.size()));
}

std::strong_ordering CompareTexts(Kind kind, const Text& a, const Text& b) {
  if (const auto order = a.value() <=> b.value(); order != 0) return order;
  const std::string_view left = a.annotation();
  const std::string_view right = b.annotation();
  if (kind != Kind::kLangString) return left <=> right;
  return std::lexicographical_compare_three_way(
      left.begin(), left.end(), right.begin(), right.end(),
      [](char x, char y) { return absl::ascii_tolower(x) <=> absl::ascii_tolower(y); });
}

}  // namespace hopgraph
