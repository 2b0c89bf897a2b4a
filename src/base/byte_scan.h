// Searches text sixteen bytes at a time, with the vector instructions that every 64-bit CPU has.
// Terms are too short for wider vectors to repay a dispatch at run time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace hopgraph {

using ByteVector = uint8_t __attribute__((vector_size(16)));

// Returns the offset of the first byte at or after `from` that `matches`, or the size of `text`.
// `matches` is called with both a uint8_t and a ByteVector, so it must join its comparisons with
// `|`: [](auto c) { return (c == '"') | (c < ' '); }.
template <class Matches>
[[gnu::always_inline]] inline size_t FindByte(std::string_view text, size_t from, Matches matches) {
  constexpr size_t kWidth = sizeof(ByteVector);
  const auto first_match = [&](size_t at) -> size_t {
    ByteVector bytes;
    std::memcpy(&bytes, text.data() + at, kWidth);
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(matches(bytes));
    if ((halves[0] | halves[1]) == 0) return kWidth;
    return halves[0] != 0 ? std::countr_zero(halves[0]) / 8 : 8 + std::countr_zero(halves[1]) / 8;
  };
  size_t at = from;
  for (; at + kWidth <= text.size(); at += kWidth) {
    if (const size_t lane = first_match(at); lane < kWidth) return at + lane;
  }
  // The tail overlaps bytes that are already known not to match.
  if (at > from) return text.size() - kWidth + first_match(text.size() - kWidth);
  while (at < text.size() && !matches(static_cast<uint8_t>(text[at]))) ++at;
  return at;
}

inline constexpr auto kIsLineBreak = [](auto c) { return (c == '\n') | (c == '\r'); };

// IsForbiddenInIri in fewer steps: one bit tells ' ' from '"', '<' from '>' and '\' from '^'.
inline constexpr auto kIsForbiddenInIri = [](auto c) {
  const auto paired = c | 2;
  return (c < ' ') | (paired == '"') | (paired == '>') | (paired == '^') | (c == '`') |
         ((c >= '{') & (c <= '}'));
};

}  // namespace hopgraph
