// Small operations on text. Debian's Abseil has some of them, but only for its own string_view.
#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hopgraph {

// These two know only the letters of ASCII.
inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); });
}
inline std::string Lowercase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

// Drops the spaces and tabs at both ends.
inline std::string_view TrimBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Also drops line breaks and the rest of ASCII's white space.
inline std::string_view TrimSpace(std::string_view text) {
  const auto trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

// Removes and returns what comes before the first `separator`, or all if there is none.
inline std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

// True for the empty text too.
inline bool AllDigits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return absl::ascii_isdigit(c); });
}

// The number that is the whole of `text`. `format` is std::from_chars's.
template <class Number, class... Format>
std::optional<Number> ParseWhole(std::string_view text, Format... format) {
  Number value{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, format...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// In decimal, or in hexadecimal after "0x".
inline std::optional<uint64_t> ParseUnsigned(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return hexadecimal ? ParseWhole<uint64_t>(text.substr(2), 16) : ParseWhole<uint64_t>(text, 10);
}

// As the URL Standard has it, a '%' that starts no escape stands for itself.
std::string PercentDecoded(std::string text);

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// True for every byte of a UTF-8 character but its first.
constexpr bool IsContinuationByte(char c) { return (c & 0xc0) == 0x80; }

inline size_t CountCodePoints(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return !IsContinuationByte(c); });
}

// The longest start of `text` that has at most `bytes` and does not end within a character.
inline std::string_view Utf8Prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && IsContinuationByte(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

}  // namespace hopgraph
