// The layout of each output format, apart from buffering and threads.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/output_text.h"
#include "term/column.h"
#include "term/quads.h"

namespace hopgraph {

// The Put methods write rows from `first` until none is left or the text has this size, and return
// the row that they stopped at. Each piece is whole, so the pieces of two threads may alternate.
inline constexpr size_t kPieceBytes = 128 << 10;

// What surrounds the rows or statements of a result.
struct Envelope {
  std::string head;
  // Every row starts with it, and the very first must lose it.
  std::string_view separator;
  std::string_view tail;
};

// Thread-safe.
class TableSyntax {
 public:
  // Null if `format` holds no tables.
  static std::unique_ptr<TableSyntax> Make(Format format, std::span<const std::string> variables);
  virtual ~TableSyntax() = default;

  const Envelope& envelope() const { return envelope_; }
  virtual size_t PutRows(std::span<const Column> columns, size_t first, size_t count,
                         OutputText& out) const = 0;

 protected:
  Envelope envelope_;
};

// The whole document; empty if `format` holds no booleans.
std::string BooleanDocument(Format format, bool value);

struct GraphSyntax {
  Envelope envelope;
  bool holds_named_graphs = false;
  // Null if the format holds no statements.
  size_t (*put_statements)(const Quads& quads, size_t first, OutputText& out) = nullptr;
};

GraphSyntax GraphSyntaxOf(Format format);

}  // namespace hopgraph
