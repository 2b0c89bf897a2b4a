// Cuts the text of a table into rows and cells, with the quoting of RFC 4180.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hopgraph {

inline constexpr size_t kMaxColumns = 65536;

struct TableDialect {
  // A space stands for any run of spaces and tabs, and turns quoting off.
  char separator = ',';
  // Spaces around a cell are layout, as in "id, name".
  bool padded = false;
  // Lines that start with '#' or '%' are skipped.
  bool comments = false;
};

struct Cell {
  std::string_view raw;  // Without the quotes around it.
  size_t offset = 0;
  bool doubled_quotes = false;

  // May point into `scratch`.
  std::string_view Value(std::string& scratch) const;
};

enum class RowEnd : uint8_t {
  kWhole,
  // The last cell is the one at fault.
  kTextAfterQuote,
  kInsideQuotes,
};
inline constexpr std::string_view kBadQuoting =
    "this quoted cell does not end at a separator or the end of a line; a quote inside it is "
    "written twice";

// Splits the row at `at` and moves `at` to the next; after bad quoting, to the line after the
// opening quote. A comment has no cells, and cells past kMaxColumns + 1 are dropped.
RowEnd SplitRow(const TableDialect& dialect, std::string_view text, size_t& at,
                std::vector<Cell>& cells);

// A ChunkReader::FindCut.
size_t CutAfterLastRow(const TableDialect& dialect, std::string_view text);

bool IsCommentLine(std::string_view line);
std::string_view TrimSpaces(std::string_view text);

}  // namespace hopgraph
