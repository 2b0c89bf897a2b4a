#include "sparql/escapes.h"

#include <algorithm>

#include "formats/lexical.h"

namespace hopgraph::sparql {
namespace {

bool StartsWithEscapeLetter(std::string_view text) {
  return text.starts_with('u') || text.starts_with('U');
}

// The size of what is taken as it is at the start of `rest`, where no escape starts.
size_t VerbatimSize(std::string_view rest, std::string& scratch) {
  switch (rest[0]) {
    case '#':
      return rest.find_first_of("\r\n");
    case '"':
    case '\'':
      return ScanString(rest, scratch).size;
    case '<': {
      const Scanned iri = ScanIriRef(rest, scratch);
      return iri.problem == nullptr ? iri.size : 1;
    }
    case '\\':
      return 2;  // As in the prefixed name :a\#b.
    default:
      return 1;
  }
}

// Calls visit(offset, size, character) for each escape to decode, in order.
template <class Visit>
void ForEachBareEscape(std::string_view text, Visit visit) {
  std::string scratch;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '\\') {
      scratch.clear();
      const Scanned escape = ScanCodePointEscape(rest, scratch);
      // Text is decoded once, so an escaped backslash starts no further escape.
      if (escape.problem == nullptr &&
          !(scratch == "\\" && StartsWithEscapeLetter(rest.substr(escape.size)))) {
        visit(at, escape.size, scratch);
        at += escape.size;
        continue;
      }
    }
    at += std::min(VerbatimSize(rest, scratch), rest.size());
  }
}

}  // namespace

std::optional<std::string> DecodeBareEscapes(std::string_view text) {
  if (text.find('\\') == std::string_view::npos) return std::nullopt;
  std::string decoded;
  size_t copied = 0;
  ForEachBareEscape(text, [&](size_t offset, size_t size, std::string_view character) {
    decoded.append(text, copied, offset - copied).append(character);
    copied = offset + size;
  });
  if (copied == 0) return std::nullopt;
  decoded.append(text, copied);
  return decoded;
}

size_t OffsetBeforeDecoding(std::string_view text, size_t decoded_offset) {
  size_t original = decoded_offset;
  ForEachBareEscape(text, [&](size_t offset, size_t size, std::string_view character) {
    if (offset < original) original += size - character.size();
  });
  return original;
}

}  // namespace hopgraph::sparql
