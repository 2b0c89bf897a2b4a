#include "formats/table_header.h"

#include <algorithm>
#include <utility>

#include "formats/byte_scan.h"
#include "formats/lexical.h"
#include "formats/text_position.h"

namespace hopgraph {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kSeparators = ",;|\t";
constexpr std::string_view kSeparatorHint = "sep=";  // Excel's.

StatusOr<char> FindSeparator(std::string_view line) {
  std::string found;
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    if (!quoted && kSeparators.find(c) != kNone && found.find(c) == kNone) found += c;
  }
  if (found.empty())
    return line.find('"') == kNone && TrimSpaces(line).find(' ') != kNone ? ' ' : ',';
  if (found.size() == 1) return found[0];
  if (found.find('\t') != kNone) return '\t';
  return InvalidArgument("both '{}' and '{}' could be the separator; give the separator", found[0],
                         found[1]);
}

bool IsInteger(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kNone;
}

class HeaderReader {
 public:
  HeaderReader(ChunkReader& chunks, const ReadOptions& options)
      : chunks_(chunks), options_(options), separator_(options.table.separator) {}

  StatusOr<std::optional<TableHeader>> Run() && {
    const StatusOr<bool> found = Read();
    if (!found.ok()) return ReadError(options_.document_name, position_, found.status());
    if (!*found) return std::nullopt;
    chunks_.Unread(rest_);
    header_.next_line = position_.line;
    return std::move(header_);
  }

 private:
  StatusOr<bool> Read() {
    HG_ASSIGN_OR_RETURN(const std::string_view line, FirstLine());
    if (line.empty()) return false;
    if (!separator_) {
      HG_ASSIGN_OR_RETURN(separator_, FindSeparator(line));
    }
    header_.dialect = {.separator = *separator_, .padded = true};
    HG_ASSIGN_OR_RETURN(const size_t row_size, SplitFirstRow());
    HG_RETURN_IF_ERROR(CheckEncoding(rest_.substr(0, row_size)));

    const TableOptions& table = options_.table;
    const bool is_edge_list =
        cells_.size() > 1 && IsInteger(cells_[0].raw) && IsInteger(cells_[1].raw);
    header_.dialect.comments = is_edge_list;
    header_.dialect.padded = std::ranges::any_of(cells_, [this](const Cell& cell) {
      return cell.offset > 0 && rest_[cell.offset - 1] == ' ';
    });
    if (!table.columns.empty()) {
      HG_ASSIGN_OR_RETURN(header_.layout, PlanTable(table.columns, options_.document_name, table));
    } else if (is_edge_list) {
      // Such lists mix tabs and spaces.
      if (!table.separator && separator_ == '\t' && cells_.size() == 2)
        header_.dialect.separator = ' ';
      HG_ASSIGN_OR_RETURN(header_.layout, PlanEdgeList(cells_.size(), table));
    } else {
      std::vector<std::string> names;
      std::string scratch;
      for (const Cell& cell : cells_) names.emplace_back(TrimSpaces(cell.Value(scratch)));
      HG_ASSIGN_OR_RETURN(header_.layout,
                          PlanTable(std::move(names), options_.document_name, table));
      Skip(row_size);
    }
    return true;
  }

  // Skips to the first line that holds cells and returns it; empty if there is none.
  StatusOr<std::string_view> FirstLine() {
    while (!rest_.empty() || !chunks_.exhausted()) {
      if (rest_.empty()) HG_RETURN_IF_ERROR(Extend());
      const std::string_view line = rest_.substr(0, FindByte(rest_, 0, kIsLineBreak));
      if (line.size() == kSeparatorHint.size() + 1 && line.starts_with(kSeparatorHint)) {
        separator_ = separator_.value_or(line.back());
      } else if (!IsCommentLine(line) && line.find_first_not_of(" ,;|\t") != kNone) {
        HG_RETURN_IF_ERROR(CheckEncoding(line));
        return line;
      }
      Skip(SkipLineBreak(rest_, line.size()));
    }
    return std::string_view();
  }

  // Sets cells_ and returns the row's size.
  StatusOr<size_t> SplitFirstRow() {
    while (true) {
      size_t size = 0;
      const RowEnd end = SplitRow(header_.dialect, rest_, size, cells_);
      if (cells_.size() > kMaxColumns)
        return InvalidArgument("a table may have at most {} columns", kMaxColumns);
      if (end == RowEnd::kWhole) return size;
      if (end == RowEnd::kTextAfterQuote || chunks_.exhausted()) {
        Skip(cells_.back().offset);
        return InvalidArgument("{}", kBadQuoting);
      }
      HG_RETURN_IF_ERROR(Extend());
    }
  }

  Status CheckEncoding(std::string_view start) {
    const size_t bad = FindInvalidUtf8(start);
    if (bad == kNone) return OkStatus();
    Skip(bad);
    return InvalidArgument("{}", kNotUtf8);
  }

  Status Extend() {
    HG_RETURN_IF_ERROR(chunks_.Next(bytes_, rest_.size()));
    rest_ = AsText(bytes_);
    return OkStatus();
  }

  void Skip(size_t size) {
    position_.Advance(rest_.substr(0, size));
    rest_.remove_prefix(size);
  }

  ChunkReader& chunks_;
  const ReadOptions& options_;
  std::optional<char> separator_;
  Buffer<char> bytes_;
  std::string_view rest_;
  TextPosition position_;  // Of rest_.
  std::vector<Cell> cells_;
  TableHeader header_;
};

}  // namespace

StatusOr<std::optional<TableHeader>> ReadTableHeader(ChunkReader& chunks,
                                                     const ReadOptions& options) {
  return HeaderReader(chunks, options).Run();
}

}  // namespace hopgraph
