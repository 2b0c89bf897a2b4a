// A text as the length that it shares with the one before, and the rest.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace hopgraph {

inline size_t SharedPrefix(std::string_view a, std::string_view b) {
  constexpr size_t kWord = 8;
  const size_t size = std::min(a.size(), b.size());
  size_t shared = 0;
  while (shared + kWord <= size && std::memcmp(&a[shared], &b[shared], kWord) == 0) shared += kWord;
  while (shared < size && a[shared] == b[shared]) ++shared;
  return shared;
}

inline void PutFrontCoded(std::string& out, std::string_view text, std::string_view previous) {
  const size_t shared = SharedPrefix(text, previous);
  PutVarint(out, shared);
  PutSized(out, text.substr(shared));
}

// Turns `text` from the previous one into the next.
inline void ReadFrontCoded(ByteReader& in, std::string& text) {
  const uint64_t shared = in.Varint();
  if (shared > text.size()) return in.Fail();
  text.erase(shared).append(in.Sized());
}

}  // namespace hopgraph
