#include "cli/table_writer.h"

#include <array>
#include <mutex>
#include <vector>

#include "cli/terminal.h"
#include "formats/lexical.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

// Rows wait until there is this much text, to be aligned together.
constexpr size_t kPageBytes = size_t{1} << 20;
// A longer value overflows its column rather than widen it for every row.
constexpr size_t kWidestColumn = 100;
constexpr std::string_view kGap = "  ";

std::string CellText(Term term) {
  if (!term.bound()) return "";
  if (term.is_literal()) {
    LexicalBuffer buffer;
    const std::string_view lexical = Lexical(term, buffer);
    const ScannedNumber number = ScanNumber(lexical);
    if (term.kind == Kind::kBoolean ||
        (number.size == lexical.size() && number.datatype == Datatype(term))) {
      return std::string(lexical);
    }
  }
  return Printable(ToString(term));
}

class TableWriter final : public ResultSink {
 public:
  explicit TableWriter(std::function<Status(std::string_view)> write) : write_(std::move(write)) {}

  Status Boolean(bool value) override {
    is_boolean_ = true;
    return write_(value ? "true\n" : "false\n");
  }

  Status BeginTable(std::span<const std::string> variables) override {
    widths_.assign(variables.size(), 0);
    for (size_t i = 0; i < variables.size(); ++i) AddCell(i, Printable(variables[i]));
    return OkStatus();
  }

  Status Rows(std::span<const Column> columns, size_t count) override {
    const std::lock_guard lock(mutex_);
    rows_ += count;
    for (size_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < columns.size(); ++i) AddCell(i, CellText(columns[i][row]));
      if (page_bytes_ >= kPageBytes) HG_RETURN_IF_ERROR(PrintPage());
    }
    return OkStatus();
  }

  Status BeginGraph() override {
    return BeginTable(std::array<std::string, 3>{"subject", "predicate", "object"});
  }

  Status Statements(const Quads& quads) override {
    return Rows(std::array{quads.subjects, quads.predicates, quads.objects}, quads.size());
  }

  Status End() override {
    if (is_boolean_) return OkStatus();
    HG_RETURN_IF_ERROR(PrintPage());
    return write_(fmt::format("({} {})\n", rows_, rows_ == 1 ? "row" : "rows"));
  }

 private:
  struct Cell {
    std::string text;
    size_t width;
  };

  void AddCell(size_t column, std::string text) {
    const size_t width = DisplayWidth(text);
    widths_[column] = std::max(widths_[column], std::min(width, kWidestColumn));
    page_bytes_ += sizeof(Cell) + text.size();
    page_.push_back({std::move(text), width});
  }

  void PrintRow(std::span<const Cell> cells, std::string& out) const {
    size_t padding = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i].text.empty()) out.append(std::exchange(padding, 0), ' ').append(cells[i].text);
      padding += widths_[i] - std::min(widths_[i], cells[i].width) + kGap.size();
    }
    out += '\n';
  }

  Status PrintPage() {
    std::string out;
    for (size_t first = 0; first < page_.size(); first += widths_.size()) {
      PrintRow(std::span(page_).subspan(first, widths_.size()), out);
      if (std::exchange(has_rule_, true)) continue;
      std::vector<Cell> rule;
      rule.reserve(widths_.size());
      for (const size_t width : widths_) rule.push_back({std::string(width, '-'), width});
      PrintRow(rule, out);
    }
    page_.clear();
    page_bytes_ = 0;
    return write_(out);
  }

  const std::function<Status(std::string_view)> write_;
  std::mutex mutex_;
  std::vector<size_t> widths_;
  std::vector<Cell> page_;  // Row by row. The first page starts with the header.
  size_t page_bytes_ = 0;
  size_t rows_ = 0;
  bool has_rule_ = false;
  bool is_boolean_ = false;
};

}  // namespace

std::unique_ptr<ResultSink> MakeTableWriter(std::function<Status(std::string_view)> write) {
  return std::make_unique<TableWriter>(std::move(write));
}

}  // namespace hopgraph
