#include "formats/text_position.h"

#include <algorithm>

#include "base/byte_scan.h"
#include "base/text.h"
#include "formats/lexical.h"

namespace hopgraph {
namespace {

std::string PlaceIn(std::string_view document_name, TextPosition position) {
  return fmt::format("{}{}{}:{}", document_name, document_name.empty() ? "" : ":", position.line,
                     position.column);
}

}  // namespace

void TextPosition::Advance(std::string_view text) {
  size_t line_start = 0;
  for (size_t at = 0; (at = FindByte(text, line_start, kIsLineBreak)) < text.size();) {
    line_start = SkipLineBreak(text, at);
    ++line;
    column = 1;
  }
  column += CountCodePoints(text.substr(line_start));
}

Status SyntaxError(std::string_view document_name, TextPosition position, std::string_view cause) {
  return InvalidArgument("{}: {}", PlaceIn(document_name, position), cause);
}

Status FatalSyntaxError(const ReadOptions& options, TextPosition position, std::string_view cause) {
  constexpr std::string_view kCannotSkip =
      " (bad lines cannot be skipped in this format, as later statements may depend on them)";
  return SyntaxError(options.document_name, position,
                     fmt::format("{}{}", cause, options.on_bad_line ? kCannotSkip : ""));
}

Status ReadError(std::string_view document_name, TextPosition position, const Status& error) {
  return absl::IsInvalidArgument(error) ? WithContext(error, PlaceIn(document_name, position))
                                        : error;
}

std::string ExpectedButFound(std::string_view what, std::string_view rest) {
  const CodePoint next = DecodeUtf8(rest);
  const char32_t c = next.value;
  const std::string found = rest.empty()             ? "the end of the document"
                            : c == '\n' || c == '\r' ? "the end of the line"
                            : c >= ' ' && c <= '~'
                                ? fmt::format("'{}'", rest[0])
                                : fmt::format("U+{:04X}", static_cast<uint32_t>(c));
  return fmt::format("expected {}, found {}", what, found);
}

}  // namespace hopgraph
