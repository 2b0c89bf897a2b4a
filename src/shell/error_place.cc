#include "shell/error_place.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "cli/terminal.h"
#include "formats/lexical.h"

namespace hopgraph::shell {
namespace {

// Removes `label` and the number after it, with the `end` that follows that.
std::optional<uint64_t> TakeNumber(std::string_view& text, std::string_view label, char end) {
  if (!text.starts_with(label)) return std::nullopt;
  text.remove_prefix(label.size());
  return ParseWhole<uint64_t>(TakeUntil(text, end));
}

// Two lines: the text around a column, and a caret under that.
std::string Excerpt(std::string_view line, uint64_t column) {
  constexpr uint64_t kContext = 36;  // Characters on either side.
  const auto take = [&line](uint64_t characters) {
    size_t size = 0;
    for (; characters > 0 && size < line.size(); --characters) {
      size += DecodeUtf8(line.substr(size)).size;
    }
    std::string piece(line.substr(0, size));
    line.remove_prefix(size);
    std::ranges::replace(piece, '\t', ' ');
    return Printable(piece);
  };
  const uint64_t before = std::min(column - 1, kContext);
  std::string text = take(column - 1 - before).empty() ? "  " : "  …";
  text += take(before);
  const std::string caret = std::string(DisplayWidth(text), ' ') + '^';
  text += take(2 * kContext - before);
  return fmt::format("{}{}\n{}", text, line.empty() ? "" : "…", caret);
}

}  // namespace

bool NamesLine(const Status& error) { return Message(error).starts_with("line "); }

Status WithCaret(const Status& error, const Entry& entry, uint64_t lines_before) {
  std::string_view cause = Message(error);
  const std::optional<uint64_t> sent_line = TakeNumber(cause, "line ", ',');
  const std::optional<uint64_t> column = TakeNumber(cause, " column ", ':');
  if (!sent_line || !column || *sent_line <= lines_before || *column == 0) return error;
  const uint64_t line = *sent_line - lines_before;
  std::string_view rest = entry.text;
  for (uint64_t skipped = 1; skipped < line && !rest.empty(); ++skipped) TakeUntil(rest, '\n');
  const std::string_view text = TakeUntil(rest, '\n');
  return {error.code(), fmt::format("line {}, column {}:{}\n{}", entry.start.line + line - 1,
                                    *column + (line == 1 ? entry.start.column - 1 : 0), cause,
                                    Excerpt(text.substr(0, FindInvalidUtf8(text)), *column))};
}

}  // namespace hopgraph::shell
