#include "cli/table_writer.h"

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "cli/terminal.h"
#include "formats/lexical.h"
#include "term/literal.h"
#include "term/quoting.h"
#include "term/representation.h"

namespace hopgraph {
namespace {

// True if Turtle writes the literal as its lexical form alone.
bool IsBare(Term literal, std::string_view lexical) {
  if (literal.kind == Kind::kBoolean) return true;
  const ScannedNumber number = ScanNumber(lexical);
  return number.size == lexical.size() && number.datatype == Datatype(literal);
}

void AppendCell(Term term, const TableStyle& style, std::string& out) {
  if (!term.bound()) return;
  LexicalBuffer buffer;
  const std::string_view lexical = Lexical(term, buffer);
  if (term.is_literal() && IsBare(term, lexical)) {
    out += lexical;
  } else if (!style.abbreviate || term.is_blank_name() || term.kind == Kind::kString ||
             term.kind == Kind::kLangString) {
    AppendNTriples(term, out);
  } else if (term.is_literal()) {
    AppendQuoted(lexical, out);
    out.append("^^").append(style.abbreviate(Datatype(term)));
  } else {
    out += style.abbreviate(lexical);
  }
}

class TableWriter final : public ResultSink {
 public:
  TableWriter(TextTable::Write write, const TableStyle& style)
      : write_(std::move(write)), style_(style) {}

  Status Boolean(bool value) override { return write_(value ? "true\n" : "false\n"); }

  Status BeginTable(std::span<const std::string> variables) override {
    for (const std::string& variable : variables) cells_.push_back(Printable(variable));
    table_.emplace(cells_, style_.layout, write_);
    return OkStatus();
  }

  Status Rows(std::span<const Column> columns, size_t count) override {
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        if (row > 0 && SameRepresentation(columns[i][row], columns[i][row - 1])) continue;
        text_.clear();
        AppendCell(columns[i][row], style_, text_);
        cells_[i].clear();
        AppendPrintable(text_, cells_[i]);
      }
      HG_RETURN_IF_ERROR(table_->AddRow(cells_));
    }
    return OkStatus();
  }

  Status BeginGraph() override {
    return BeginTable(std::array<std::string, 3>{"subject", "predicate", "object"});
  }

  Status Statements(const Quads& quads) override {
    return Rows(std::array{quads.subjects, quads.predicates, quads.objects}, quads.size());
  }

  Status End() override { return table_ ? table_->Finish() : OkStatus(); }

 private:
  const TextTable::Write write_;
  const TableStyle style_;
  std::mutex mutex_;
  std::string text_;
  std::vector<std::string> cells_;  // Of the last row.
  std::optional<TextTable> table_;
};

}  // namespace

std::unique_ptr<ResultSink> MakeTableWriter(TextTable::Write write, const TableStyle& style) {
  return std::make_unique<TableWriter>(std::move(write), style);
}

}  // namespace hopgraph
