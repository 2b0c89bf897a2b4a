#include <algorithm>
#include <utility>
#include <vector>

#include "formats/lexical.h"
#include "formats/readers.h"
#include "formats/record_reader.h"
#include "formats/table_header.h"
#include "formats/table_joints.h"
#include "formats/text_position.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

// Calls `visit` with each item between semicolons that is not empty.
template <class Visit>
void ForEachItem(std::string_view list, Visit visit) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(';'));
    if (!item.empty()) visit(item);
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
}

class TableParser final : public RecordParser {
 public:
  TableParser(const TableHeader& header, const std::string& iri_prefix)
      : dialect_(header.dialect), layout_(header.layout), iri_prefix_(iri_prefix) {}

  std::optional<Fault> Parse(const Chunk& chunk, size_t& at, QuadBuilder& out) override {
    out_ = &out;
    last_subject_ = {};
    while (at < chunk.text.size() && !out.full()) {
      const size_t start = at;
      if (SplitRow(dialect_, chunk.text, at, cells_) != RowEnd::kWhole) {
        return Fault{cells_.back().offset, std::string(kBadQuoting)};
      }
      if (!chunk.valid_utf8 && !cells_.empty()) {
        const size_t bad = FindInvalidUtf8(chunk.text.substr(start, at - start));
        if (bad != std::string_view::npos) return Fault{start + bad, std::string(kNotUtf8)};
      }
      if (IsBlankRow() || RepeatsHeader()) continue;
      if (std::optional<Fault> fault = AddRow(chunk.offset + start)) return fault;
    }
    return std::nullopt;
  }

 private:
  bool IsBlankRow() const {
    return std::ranges::all_of(cells_,
                               [](const Cell& cell) { return TrimSpaces(cell.raw).empty(); });
  }

  // As in files that were joined with cat.
  bool RepeatsHeader() const {
    return std::ranges::equal(cells_, layout_.header, {},
                              [](const Cell& cell) { return TrimSpaces(cell.raw); });
  }

  // `row_number` is any that no other row has.
  std::optional<Fault> AddRow(uint64_t row_number) {
    if (cells_.size() != layout_.header.size()) {
      return Fault{cells_[0].offset, fmt::format("expected {} cells in this row, found {}",
                                                 layout_.header.size(), cells_.size())};
    }
    if (std::optional<Fault> fault = CheckId(layout_.subject)) return fault;
    if (std::optional<Fault> fault = ParseValues()) return fault;
    if (!last_subject_.bound() || cells_[layout_.subject.column].raw != last_subject_id_) {
      last_subject_ = NodeOf(layout_.subject);
      last_subject_id_ = cells_[layout_.subject.column].raw;
    }
    return layout_.object ? AddEdge(last_subject_, *layout_.object, row_number)
                          : AddNode(last_subject_);
  }

  std::optional<Fault> AddNode(Term node) {
    const Term type = out_->RecurringName(rdf::kType);
    if (!layout_.type_iri.empty()) out_->Add(node, type, out_->RecurringName(layout_.type_iri));
    for (const size_t column : layout_.type_columns) {
      ForEachItem(Trimmed(column), [&](std::string_view label) {
        out_->Add(node, type, out_->RecurringName(IriOf(iri_prefix_, TrimSpaces(label))));
      });
    }
    AddValues(node);
    return std::nullopt;
  }

  std::optional<Fault> AddEdge(Term source, const TableLayout::Key& target_key,
                               uint64_t row_number) {
    if (std::optional<Fault> fault = CheckId(target_key)) return fault;
    std::string_view predicate_iri = layout_.type_iri;
    for (const size_t column : layout_.type_columns) {
      if (Trimmed(column).empty()) return EmptyCell(column);
      predicate_iri = IriOf(iri_prefix_, Trimmed(column));
    }
    const Term predicate = out_->RecurringName(predicate_iri);
    const Term target = NodeOf(target_key);
    out_->Add(source, predicate, target);
    if (!values_.empty()) {
      const Term edge = out_->NumberedBlank(row_number);
      out_->Reify(edge, source, predicate, target);
      AddValues(edge);
    }
    return std::nullopt;
  }

  std::optional<Fault> ParseValues() {
    values_.clear();
    for (const TableLayout::Property& property : layout_.properties) {
      const Cell& cell = cells_[property.column];
      if (cell.raw.empty()) continue;
      bool valid = true;
      const auto add = [&](std::string_view text) {
        const Term value = MakeCellLiteral(text, property.type, value_scratch_, out_->arena());
        valid = valid && value.bound();
        values_.emplace_back(out_->RecurringName(property.predicate), value);
      };
      const std::string_view text = property.column == layout_.subject.column
                                        ? Trimmed(property.column)
                                        : cell.Value(cell_scratch_);
      property.is_list ? ForEachItem(text, add) : add(text);
      if (!valid) {
        return Fault{cell.offset, fmt::format("expected {} in the column '{}', found '{:.80}'",
                                              DescribeValueType(property.type),
                                              layout_.header[property.column], text)};
      }
    }
    return std::nullopt;
  }

  void AddValues(Term subject) {
    for (const auto& [predicate, value] : values_) out_->Add(subject, predicate, value);
  }

  std::optional<Fault> CheckId(const TableLayout::Key& key) {
    const std::string_view id = Trimmed(key.column);
    if (id.empty()) return EmptyCell(key.column);
    const std::string_view whole = WithoutPointZero(id);
    if (key.type != CellType::kInferred || whole.size() == id.size()) return std::nullopt;
    return Fault{
        cells_[key.column].offset,
        fmt::format(
            "the id {} may or may not mean {}; give the column '{}' the type integer or string", id,
            whole, layout_.header[key.column])};
  }

  Fault EmptyCell(size_t column) const {
    return {cells_[column].offset,
            fmt::format("the column '{}' cannot be empty", layout_.header[column])};
  }

  std::string_view Trimmed(size_t column) {
    return TrimSpaces(cells_[column].Value(cell_scratch_));
  }
  Term NodeOf(const TableLayout::Key& key) {
    const std::string_view id = Trimmed(key.column);
    return out_->Name(
        IriOf(key.iri_start, key.type == CellType::kInteger ? WithoutPointZero(id) : id));
  }
  std::string_view IriOf(const std::string& start, std::string_view segment) {
    iri_ = start;
    AppendIriSegment(segment, iri_);
    return iri_;
  }

  const TableDialect& dialect_;
  const TableLayout& layout_;
  const std::string& iri_prefix_;
  QuadBuilder* out_ = nullptr;
  std::vector<Cell> cells_;
  std::vector<std::pair<Term, Term>> values_;  // The row's predicates and literals.
  Term last_subject_;
  std::string_view last_subject_id_;
  std::string cell_scratch_;
  std::string value_scratch_;
  std::string iri_;
};

}  // namespace

std::unique_ptr<RecordParser> MakeTableParser(const TableHeader& header,
                                              const ReadOptions& options) {
  return std::make_unique<TableParser>(header, options.table.iri_prefix);
}

Status ReadTable(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  ChunkReader chunks(source, options.chunk_bytes, CutAfterLastLine);
  HG_ASSIGN_OR_RETURN(const std::optional<TableHeader> header, ReadTableHeader(chunks, options));
  if (!header) return OkStatus();
  if (options.table.joints != nullptr)
    options.table.joints->Add(options.document_name, header->layout);
  chunks.set_find_cut(
      [&](std::string_view text) { return CutAfterLastRow(header->dialect, text); });
  const auto make_parser = [&] { return MakeTableParser(*header, options); };
  return ReadRecords(chunks, header->next_line, options, make_parser, emit);
}

}  // namespace hopgraph
