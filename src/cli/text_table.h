#pragma once

#include <cstddef>
#include <functional>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace hopgraph {

struct TextLayout {
  // The columns of the terminal, or 0 for no limit. Cells wrap to fit it, and a table that has too
  // many columns for that is shown as records.
  size_t width = 0;
  bool records = false;  // One field on each line.
};

// Aligns printable text in columns. The first rows set the widths and the rest stream, widening a
// column if need be. No text is cut short.
class TextTable {
 public:
  using Write = std::function<Status(std::string_view)>;

  TextTable(std::span<const std::string> header, const TextLayout& layout, Write write);

  // Takes a cell for each column.
  Status AddRow(std::span<const std::string> cells);
  // Prints the rest, and the number of rows.
  Status Finish();

 private:
  struct Cell {
    std::string_view text;
    size_t width;
  };

  Cell Measure(size_t column, std::string_view text);
  // The most that any column may take, for the table to fit.
  size_t WidestThatFits() const;
  void PrintRow(std::span<const Cell> cells, std::span<const size_t> widths,
                std::string& out) const;
  void PrintAsRows(std::string& out) const;
  void PrintAsRecords(std::string& out) const;
  Status PrintPage();

  TextLayout layout_;
  const Write write_;
  std::vector<size_t> widths_;
  const std::vector<std::string> names_;
  std::vector<Cell> header_;
  std::pmr::monotonic_buffer_resource page_text_;
  std::vector<Cell> page_;  // Row by row.
  size_t page_bytes_ = 0;
  size_t rows_ = 0;
  bool is_first_page_ = true;
};

}  // namespace hopgraph
