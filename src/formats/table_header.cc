#include "formats/table_header.h"

#include <algorithm>
#include <utility>

#include "base/byte_scan.h"
#include "base/text.h"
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

std::vector<std::string> NamesOf(const std::vector<Cell>& cells) {
  std::vector<std::string> names;
  names.reserve(cells.size());
  std::string scratch;
  for (const Cell& cell : cells) names.emplace_back(TrimSpaces(cell.Value(scratch)));
  return names;
}

bool IsInteger(std::string_view text) {
  text = WithoutPointZero(text);
  return !text.empty() && AllDigits(text);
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
    const bool quoted = rest_.substr(0, row_size).find('"') != kNone;
    const bool is_edge_list =
        cells_.size() > 1 && IsInteger(cells_[0].raw) && IsInteger(cells_[1].raw);
    header_.dialect.comments = is_edge_list;
    header_.dialect.padded = std::ranges::any_of(cells_, [this](const Cell& cell) {
      return cell.offset > 0 && rest_[cell.offset - 1] == ' ';
    });
    StatusOr<TableLayout> layout = PlanTable(
        table.columns.empty() ? NamesOf(cells_) : table.columns, options_.document_name, table);
    if (table.columns.empty() && layout.ok() && !is_edge_list) {
      Skip(row_size);
    } else if (table.columns.empty()) {
      layout = PlanWithoutHeader(is_edge_list, layout.status());
    }
    HG_ASSIGN_OR_RETURN(header_.layout, std::move(layout));
    // Lists of pairs mix tabs and spaces, unless a program wrote them with quotes.
    if (is_edge_list && !table.separator && separator_ == '\t' && cells_.size() == 2 &&
        header_.layout.object && !quoted) {
      header_.dialect.separator = ' ';
    }
    return true;
  }

  // For a first row that is no header, for the reason `problem`. The comment before it may be one.
  StatusOr<TableLayout> PlanWithoutHeader(bool is_edge_list, const Status& problem) const {
    const TableOptions& table = options_.table;
    std::vector<Cell> cells;
    size_t at = 0;
    // With spaces between the cells, any few words would pass for a header.
    if (separator_ != ' ' && FindInvalidUtf8(last_comment_) == kNone &&
        SplitRow({.separator = *separator_, .padded = true}, last_comment_, at, cells) ==
            RowEnd::kWhole &&
        cells.size() == cells_.size()) {
      StatusOr<TableLayout> layout = PlanTable(NamesOf(cells), options_.document_name, table);
      if (layout.ok()) return layout;
      layout = PlanEdgeList(NamesOf(cells), table);
      if (layout.ok() && layout->object) return layout;
    }
    if (!is_edge_list) return problem;
    if (table.kind == TableKind::kNodes) {
      return InvalidArgument("the table has no header; give the names of its columns");
    }
    std::vector<std::string> names = {"source", "target"};
    names.resize(cells_.size());
    return PlanEdgeList(std::move(names), table);
  }

  // Skips to the first line that holds cells and returns it; empty if there is none.
  StatusOr<std::string_view> FirstLine() {
    while (!rest_.empty() || !chunks_.exhausted()) {
      if (rest_.empty()) HG_RETURN_IF_ERROR(Extend());
      const std::string_view line = rest_.substr(0, FindByte(rest_, 0, kIsLineBreak));
      if (line.size() == kSeparatorHint.size() + 1 && line.starts_with(kSeparatorHint)) {
        separator_ = separator_.value_or(line.back());
      } else if (IsCommentLine(line)) {
        last_comment_ = line.substr(1);
      } else if (options_.table.columns.empty() &&
                 (line.starts_with("\"# ") || line.starts_with("\"% "))) {
        // Saved by a program that quotes every cell.
        last_comment_.assign(1, '"').append(line.substr(2));
      } else if (line.find_first_not_of(" ,;|\t") != kNone) {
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
  std::string last_comment_;  // Without its mark.
  TableHeader header_;
};

}  // namespace

StatusOr<std::optional<TableHeader>> ReadTableHeader(ChunkReader& chunks,
                                                     const ReadOptions& options) {
  return HeaderReader(chunks, options).Run();
}

}  // namespace hopgraph
