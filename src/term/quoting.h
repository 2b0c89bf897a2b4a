// Text between double quotes, which JSON and canonical N-Triples escape in the same way.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/byte_scan.h"

namespace hopgraph {

// Calls `put` with each piece of the escaped text.
template <class Put>
void EscapeText(std::string_view text, Put put) {
  constexpr std::string_view kMeanings = "\"\\\n\t\r\b\f";
  constexpr std::string_view kEscapes = R"(\"\\\n\t\r\b\f)";
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const auto is_special = [](auto c) { return (c < ' ') | (c == '"') | (c == '\\') | (c == 0x7f); };
  for (size_t copied = 0;;) {
    const size_t at = FindByte(text, copied, is_special);
    put(std::string_view(text.data() + copied, at - copied));
    if (at == text.size()) return;
    const char c = text[at];
    if (const size_t index = kMeanings.find(c); index != std::string_view::npos) {
      put(kEscapes.substr(2 * index, 2));
    } else {
      const std::array escape = {'\\', 'u', '0', '0', kDigits[c >> 4], kDigits[c & 0xf]};
      put(std::string_view(escape.data(), escape.size()));
    }
    copied = at + 1;
  }
}

inline void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  EscapeText(text, [&out](std::string_view piece) { out += piece; });
  out += '"';
}

inline std::string QuotedText(std::string_view text) {
  std::string quoted;
  AppendQuoted(text, quoted);
  return quoted;
}

}  // namespace hopgraph
