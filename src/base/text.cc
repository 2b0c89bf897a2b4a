#include "base/text.h"

#include <cstdint>

namespace hopgraph {

std::string PercentDecoded(std::string text) {
  size_t size = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '%' && at + 2 < text.size()) {
      if (const auto byte = ParseWhole<uint8_t>(std::string_view(text).substr(at + 1, 2), 16)) {
        c = static_cast<char>(*byte);
        at += 2;
      }
    }
    text[size++] = c;
  }
  text.resize(size);
  return text;
}

}  // namespace hopgraph
