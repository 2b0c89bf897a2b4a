#include "formats/table_rows.h"

#include "base/byte_scan.h"
#include "formats/chunk_reader.h"
#include "formats/text_position.h"

namespace hopgraph {
namespace {

bool AtLineEnd(std::string_view text, size_t at) {
  return at == text.size() || text[at] == '\n' || text[at] == '\r';
}

size_t SkipSpaces(std::string_view text, size_t at) {
  while (at < text.size() && text[at] == ' ') ++at;
  return at;
}

void SplitAtBlanks(std::string_view text, size_t& at, std::vector<Cell>& cells) {
  while (true) {
    while (at < text.size() && (text[at] == ' ' || text[at] == '\t')) ++at;
    if (AtLineEnd(text, at)) return;
    const size_t start = at;
    at = FindByte(text, at, [](auto c) { return (c == ' ') | (c == '\t') | kIsLineBreak(c); });
    if (cells.size() <= kMaxColumns) cells.push_back({text.substr(start, at - start), start});
  }
}

// Moves `at` from the opening quote to the separator or line break.
RowEnd TakeQuoted(const TableDialect& dialect, std::string_view text, size_t& at, Cell& cell) {
  const size_t start = at + 1;
  size_t quote = text.find('"', start);
  while (quote != std::string_view::npos && text.substr(quote + 1).starts_with('"')) {
    cell.doubled_quotes = true;
    quote = text.find('"', quote + 2);
  }
  if (quote == std::string_view::npos) return RowEnd::kInsideQuotes;
  const size_t end = SkipSpaces(text, quote + 1);
  if (!AtLineEnd(text, end) && text[end] != dialect.separator) return RowEnd::kTextAfterQuote;
  cell.raw = text.substr(start, quote - start);
  at = end;
  return RowEnd::kWhole;
}

RowEnd SplitAtSeparators(const TableDialect& dialect, std::string_view text, size_t& at,
                         std::vector<Cell>& cells) {
  const auto ends_cell = [separator = static_cast<uint8_t>(dialect.separator)](auto c) {
    return (c == separator) | kIsLineBreak(c);
  };
  for (;; ++at) {
    if (dialect.padded) at = SkipSpaces(text, at);
    if (cells.size() > kMaxColumns) cells.pop_back();
    Cell& cell = cells.emplace_back(Cell{.offset = at});
    if (at < text.size() && text[at] == '"') {
      if (const RowEnd end = TakeQuoted(dialect, text, at, cell); end != RowEnd::kWhole) return end;
    } else {
      at = FindByte(text, at, ends_cell);
      cell.raw = text.substr(cell.offset, at - cell.offset);
      if (dialect.padded) cell.raw = TrimSpaces(cell.raw);
    }
    if (AtLineEnd(text, at)) return RowEnd::kWhole;
  }
}

}  // namespace

std::string_view Cell::Value(std::string& scratch) const {
  if (!doubled_quotes) return raw;
  scratch.clear();
  for (size_t i = 0; i < raw.size(); i += raw[i] == '"' ? 2 : 1) scratch.push_back(raw[i]);
  return scratch;
}

RowEnd SplitRow(const TableDialect& dialect, std::string_view text, size_t& at,
                std::vector<Cell>& cells) {
  cells.clear();
  RowEnd end = RowEnd::kWhole;
  if (!dialect.comments || !IsCommentLine(text.substr(at))) {
    if (dialect.separator == ' ') {
      SplitAtBlanks(text, at, cells);
    } else {
      end = SplitAtSeparators(dialect, text, at, cells);
    }
  }
  if (!AtLineEnd(text, at)) at = FindByte(text, at, kIsLineBreak);
  at = SkipLineBreak(text, at);
  return end;
}

size_t CutAfterLastRow(const TableDialect& dialect, std::string_view text) {
  text = text.substr(0, CutAfterLastLine(text));
  if (text.find('"') == std::string_view::npos) return text.size();
  std::vector<Cell> cells;
  size_t cut = 0;
  for (size_t at = 0;
       at < text.size() && SplitRow(dialect, text, at, cells) != RowEnd::kInsideQuotes;) {
    cut = at;
  }
  return cut;
}

bool IsCommentLine(std::string_view line) { return line.starts_with('#') || line.starts_with('%'); }

std::string_view TrimSpaces(std::string_view text) {
  text.remove_prefix(SkipSpaces(text, 0));
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace hopgraph
