#pragma once

#include <unicode/utf8.h>

#include <cstdint>
#include <string_view>

namespace hopgraph {

// Reads the character at `at`, which must lie within `text`, and moves past it. Bytes that are not
// UTF-8 read as U+FFFD.
inline UChar32 NextCodePoint(std::string_view text, size_t& at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  UChar32 code_point = 0;
  U8_NEXT_OR_FFFD(bytes, at, text.size(), code_point);
  return code_point;
}

}  // namespace hopgraph
