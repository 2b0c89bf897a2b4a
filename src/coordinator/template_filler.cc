#include "coordinator/template_filler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "coordinator/node_columns.h"
#include "plan/batch.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

constexpr size_t kPieceRows = 2 * kBatchRows;
constexpr size_t kObject = 2;
constexpr size_t kGraph = 3;
constexpr KindSet kNodeKinds = KindBit(Kind::kNode) | KindBit(Kind::kName);

// What one place of a template holds in each row: a column or, without one, a constant.
struct Source {
  const Column* column = nullptr;
  Term constant;
};

Source SourceOf(const sparql::TemplateTerm& term, std::span<const Column* const> outputs,
                const std::vector<Column>& fresh_nodes) {
  if (const auto* output = std::get_if<sparql::OutputColumn>(&term))
    return {outputs[output->index]};
  if (const auto* node = std::get_if<sparql::FreshNode>(&term)) return {&fresh_nodes[node->index]};
  return {.constant = std::get<OwnedTerm>(term).get()};
}

// Narrows `rows` to those where `source` may stand at `place`.
void KeepWellFormed(const Source& source, size_t place, Selection& rows) {
  const KindSet allowed = place == kObject ? ~KindBit(Kind::kUnbound) : kNodeKinds;
  if (source.column == nullptr) {
    if (place != kGraph && (KindBit(source.constant.kind) & allowed) == 0) rows.clear();
  } else if ((source.column->kinds() & ~allowed) != 0) {
    const auto dropped = std::ranges::remove_if(
        rows, [&](uint32_t row) { return (KindBit(source.column->kind(row)) & allowed) == 0; });
    rows.resize(rows.size() - dropped.size());
  }
}

void AppendRows(const Source& source, const Selection& rows, Column& to) {
  if (source.column == nullptr) {
    std::fill_n(to.Extend(source.constant.kind, rows.size()), rows.size(), source.constant.payload);
  } else if (rows.size() == source.column->size()) {
    to.AppendRange(*source.column, 0, rows.size());
  } else {
    for (const uint32_t row : rows) to.Append((*source.column)[row]);
  }
}

}  // namespace

TemplateFiller::TemplateFiller(const sparql::Template& statements)
    : statements_(statements),
      blank_prefix_(statements.fresh_nodes > 0 ? FreshBlankPrefix() : "") {}

std::vector<Column> TemplateFiller::MakeFreshNodes(size_t rows) {
  uint64_t number = blank_nodes_.fetch_add(rows * statements_.fresh_nodes);
  std::vector<Column> columns(statements_.fresh_nodes);
  std::string name = blank_prefix_;
  for (Column& column : columns) {
    for (size_t row = 0; row < rows; ++row) {
      name.resize(blank_prefix_.size());
      name.append(fmt::format_int(number++).c_str());
      column.Append(column.arena().Make(Kind::kName, name));
    }
  }
  return columns;
}

Status TemplateFiller::Fill(std::span<const Column* const> outputs, size_t rows,
                            absl::FunctionRef<Status(Quads)> emit) {
  // Halving bounds the fresh nodes that exist at once, however many the template has.
  if (rows > 1 && rows * statements_.fresh_nodes > 16 * kPieceRows) {
    for (const auto& [begin, end] : {std::pair(size_t{0}, rows / 2), std::pair(rows / 2, rows)}) {
      std::vector<Column> half(outputs.size());
      std::vector<const Column*> pointers(outputs.size());
      for (size_t i = 0; i < outputs.size(); ++i) {
        half[i] = outputs[i]->Slice(begin, end);
        pointers[i] = &half[i];
      }
      HG_RETURN_IF_ERROR(Fill(pointers, end - begin, emit));
    }
    return OkStatus();
  }

  const std::vector<Column> fresh_nodes = MakeFreshNodes(rows);
  Quads piece;
  Selection kept;
  for (const auto& quad : statements_.quads) {
    kept.resize(rows);
    std::iota(kept.begin(), kept.end(), 0);
    std::array<Source, 4> sources;
    for (size_t place = 0; place < sources.size(); ++place) {
      sources[place] = SourceOf(quad[place], outputs, fresh_nodes);
      KeepWellFormed(sources[place], place, kept);
    }
    for (size_t place = 0; place < sources.size(); ++place) {
      AppendRows(sources[place], kept, *ColumnsOf(piece)[place]);
    }
    if (piece.size() >= kPieceRows) HG_RETURN_IF_ERROR(emit(std::exchange(piece, {})));
  }
  return piece.empty() ? OkStatus() : emit(std::move(piece));
}

StatusOr<sparql::Template> ResolveConstants(RequestContext& context, Names& names, NodeId id_limit,
                                            sparql::Template statements) {
  std::vector<OwnedTerm*> constants;
  Column terms;
  for (auto& quad : statements.quads) {
    for (sparql::TemplateTerm& term : quad) {
      auto* constant = std::get_if<OwnedTerm>(&term);
      if (constant == nullptr || constant->kind() != Kind::kName) continue;
      constants.push_back(constant);
      terms.Append(constant->get());
    }
  }
  if (terms.empty()) return statements;
  HG_ASSIGN_OR_RETURN(const Column ids, names.ToIds(context, terms, id_limit));
  for (size_t i = 0; i < constants.size(); ++i) {
    if (ids.kind(i) == Kind::kNode) *constants[i] = OwnedTerm(ids[i]);
  }
  return statements;
}

void DropBlankPredicates(const Column& names, Quads& quads) {
  Selection kept;
  kept.reserve(names.size());
  for (uint32_t row = 0; row < names.size(); ++row) {
    if (!names[row].is_blank_name()) kept.push_back(row);
  }
  KeepRows(kept, quads);
}

}  // namespace hopgraph
