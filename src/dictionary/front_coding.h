// A text as the length that it shares with the one before, and the rest.
#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/sort.h"

namespace hopgraph {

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
