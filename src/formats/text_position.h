// Places in a document, for error messages. LF, CRLF and a lone CR each end a line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/rdf_reader.h"

namespace hopgraph {

struct TextPosition {
  uint64_t line = 1;
  uint64_t column = 1;  // In characters.

  // Moves past `text`, which must not end between a CR and its LF.
  void Advance(std::string_view text);
};

// The offset after the line break at `at`; `at` itself at the end of the text.
inline size_t SkipLineBreak(std::string_view text, size_t at) {
  if (at == text.size()) return at;
  return text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n' ? at + 2 : at + 1;
}

// InvalidArgument, as "people.ttl:3:17: `cause`".
Status SyntaxError(std::string_view document_name, TextPosition position, std::string_view cause);

// Gives the place to a source's complaint about its bytes, and leaves its other errors as they are.
Status ReadError(std::string_view document_name, TextPosition position, const Status& error);

// For the formats in which ReadOptions::on_bad_line cannot be honoured; says so if it is set.
Status FatalSyntaxError(const ReadOptions& options, TextPosition position, std::string_view cause);

// "expected `what`, found" and a description of the start of `rest`.
std::string ExpectedButFound(std::string_view what, std::string_view rest);

inline constexpr std::string_view kNotUtf8 = "this is not valid UTF-8; save the file as UTF-8";

}  // namespace hopgraph
