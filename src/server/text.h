// The little text handling that HTTP's headers and parameters need.
#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace hopgraph {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, absl::ascii_tolower, absl::ascii_tolower);
}

inline std::string_view TrimBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Removes and returns what comes before the first `separator`, or all if there is none.
inline std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

// The parameter `name` of a field such as `text/csv; charset="utf-8"`, without its quotes.
inline std::optional<std::string_view> FieldParameter(std::string_view field,
                                                      std::string_view name) {
  while (!field.empty()) {
    std::string_view value = TakeUntil(field, ';');
    if (!EqualsIgnoringCase(TrimBlanks(TakeUntil(value, '=')), name)) continue;
    value = TrimBlanks(value);
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  }
  return std::nullopt;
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

}  // namespace hopgraph
