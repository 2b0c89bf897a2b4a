// The cells of a table as literals.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "term/text_arena.h"

namespace hopgraph {

enum class CellType : uint8_t {
  // By each cell's spelling; a string unless it is plainly something else.
  kInferred,
  kString,
  kInteger,
  kDecimal,
  kDouble,
  kBoolean,
  kDate,
  kDateTime,
};

// Knows our names and those of Neo4j's import headers, in lower case.
std::optional<CellType> ValueTypeOfName(std::string_view name);
// How a value is spelled, for messages.
std::string_view DescribeValueType(CellType type);

// "12" for "12.0", which is how data frames save a column of integers that has gaps; any other
// text as it is.
std::string_view WithoutPointZero(std::string_view text);

// Unbound if `text` is not a value of `type`.
Term MakeCellLiteral(std::string_view text, CellType type, std::string& scratch, TextArena& arena);

}  // namespace hopgraph
