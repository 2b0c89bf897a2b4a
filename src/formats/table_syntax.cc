// The four formats of SPARQL results.
#include <vector>

#include "formats/output_syntax.h"

namespace hopgraph {
namespace {

constexpr std::string_view kXmlStart =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<sparql xmlns=\"http://www.w3.org/2005/sparql-results#\">\n";

std::string Escaped(void (OutputText::*put)(std::string_view), std::string_view text) {
  OutputText out;
  (out.*put)(text);
  return std::string(out.view());
}

// Calls put_cell(column, term) for every cell, between `row_start` and `row_end`.
template <class PutCell>
[[gnu::always_inline]] inline size_t PutCells(std::span<const Column> columns, size_t row,
                                              size_t count, OutputText& out,
                                              std::string_view row_start, std::string_view row_end,
                                              PutCell put_cell) {
  // Texts lie scattered over cached blocks.
  constexpr size_t kRowsAhead = 8;
  for (; row < count && out.size() < kPieceBytes; ++row) {
    out.Put(row_start);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (row + kRowsAhead < count) {
        const Term ahead = columns[i][row + kRowsAhead];
        if (HasText(ahead.kind)) __builtin_prefetch(&ahead.text());
      }
      put_cell(i, columns[i][row]);
    }
    out.Put(row_end);
  }
  return row;
}

class JsonSyntax final : public TableSyntax {
 public:
  explicit JsonSyntax(std::span<const std::string> variables) {
    std::string names;
    for (const std::string& variable : variables) {
      const std::string name = fmt::format("\"{}\"", Escaped(&OutputText::PutJsonText, variable));
      names.append(names.empty() ? "" : ",").append(name);
      keys_.push_back(name + ':');
    }
    envelope_ = {R"({"head":{"vars":[)" + names + R"(]},"results":{"bindings":[)", ",", "\n]}}\n"};
  }

  size_t PutRows(std::span<const Column> columns, size_t first, size_t count,
                 OutputText& out) const override {
    return PutCells(columns, first, count, out, ",\n{", "}", [&](size_t column, Term term) {
      if (!term.bound()) return;
      if (out.view().back() != '{') out.Put(',');
      out.Put(keys_[column]);
      out.PutJsonTerm(term);
    });
  }

 private:
  std::vector<std::string> keys_;
};

class XmlSyntax final : public TableSyntax {
 public:
  explicit XmlSyntax(std::span<const std::string> variables) {
    std::string names;
    for (const std::string& variable : variables) {
      const std::string name = Escaped(&OutputText::PutXmlText, variable);
      names += fmt::format("<variable name=\"{}\"/>", name);
      binding_tags_.push_back(fmt::format("<binding name=\"{}\">", name));
    }
    envelope_ = {fmt::format("{}<head>{}</head>\n<results>\n", kXmlStart, names), "",
                 "</results>\n</sparql>\n"};
  }

  size_t PutRows(std::span<const Column> columns, size_t first, size_t count,
                 OutputText& out) const override {
    return PutCells(columns, first, count, out, "<result>", "</result>\n",
                    [&](size_t column, Term term) {
                      if (!term.bound()) return;
                      out.Put(binding_tags_[column]);
                      out.PutXmlTerm(term);
                      out.Put("</binding>");
                    });
  }

 private:
  std::vector<std::string> binding_tags_;
};

template <void (OutputText::*PutTerm)(Term)>
class CsvSyntax final : public TableSyntax {
 public:
  explicit CsvSyntax(std::span<const std::string> variables) {
    std::string& head = envelope_.head;
    for (const std::string& variable : variables) {
      head.append(head.empty() ? "" : ",").append(Escaped(&OutputText::PutCsvField, variable));
    }
    head += "\r\n";
  }

  size_t PutRows(std::span<const Column> columns, size_t first, size_t count,
                 OutputText& out) const override {
    return PutCells(columns, first, count, out, "", "\r\n", [&](size_t column, Term term) {
      if (column > 0) out.Put(',');
      if (term.bound()) (out.*PutTerm)(term);
    });
  }
};

class TsvSyntax final : public TableSyntax {
 public:
  explicit TsvSyntax(std::span<const std::string> variables) {
    std::string& head = envelope_.head;
    for (const std::string& variable : variables)
      head.append(head.empty() ? "?" : "\t?").append(variable);
    head += '\n';
  }

  size_t PutRows(std::span<const Column> columns, size_t first, size_t count,
                 OutputText& out) const override {
    return PutCells(columns, first, count, out, "", "\n", [&](size_t column, Term term) {
      if (column > 0) out.Put('\t');
      if (term.bound()) out.PutTurtleTerm(term);
    });
  }
};

}  // namespace

std::unique_ptr<TableSyntax> TableSyntax::Make(Format format,
                                               std::span<const std::string> variables) {
  switch (format) {
    case Format::kJson:
      return std::make_unique<JsonSyntax>(variables);
    case Format::kXml:
      return std::make_unique<XmlSyntax>(variables);
    case Format::kCsv:
      return std::make_unique<CsvSyntax<&OutputText::PutCsvTerm>>(variables);
    case Format::kSpreadsheetCsv:
      return std::make_unique<CsvSyntax<&OutputText::PutSpreadsheetTerm>>(variables);
    case Format::kTsv:
      return std::make_unique<TsvSyntax>(variables);
    default:
      return nullptr;
  }
}

std::string BooleanDocument(Format format, bool value) {
  switch (format) {
    case Format::kJson:
      return fmt::format("{{\"head\":{{}},\"boolean\":{}}}\n", value);
    case Format::kXml:
      return fmt::format("{}<head/>\n<boolean>{}</boolean>\n</sparql>\n", kXmlStart, value);
    case Format::kCsv:
    case Format::kSpreadsheetCsv:
      return fmt::format("{}\r\n", value);
    case Format::kTsv:
      return fmt::format("{}\n", value);
    default:
      return "";
  }
}

}  // namespace hopgraph
