// Apart from lexical.cc because simdjson's header is slow to compile.
#include <simdjson.h>

#include "base/byte_scan.h"
#include "formats/lexical.h"

namespace hopgraph {

size_t FindInvalidUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text.data(), text.size())) return std::string_view::npos;
  for (size_t at = 0;;) {
    at = FindByte(text, at, [](auto c) { return c >= 0x80; });
    const size_t size = DecodeUtf8(text.substr(at)).size;
    if (!simdjson::validate_utf8(text.data() + at, size)) return at;
    at += size;
  }
}

}  // namespace hopgraph
