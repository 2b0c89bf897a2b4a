#include "dql/place.h"

#include "formats/text_position.h"

namespace hopgraph::dql {

Status ErrorAt(Place place, std::string_view cause) {
  return InvalidArgument("line {}, column {}: {}", place.line, place.column, cause);
}

Place PlaceAfter(std::string_view text, uint32_t first_line) {
  TextPosition position{.line = first_line};
  position.Advance(text);
  return {static_cast<uint32_t>(position.line), static_cast<uint32_t>(position.column)};
}

}  // namespace hopgraph::dql
