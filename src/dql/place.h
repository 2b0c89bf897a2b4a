#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"

namespace hopgraph::dql {

// A place in the request's text, counted from 1, for errors.
struct Place {
  uint32_t line = 0;
  uint32_t column = 0;
};

// InvalidArgument, as "line 3, column 17: `cause`".
Status ErrorAt(Place place, std::string_view cause);
// Where `text` ends, if it begins on `first_line`.
Place PlaceAfter(std::string_view text, uint32_t first_line = 1);

}  // namespace hopgraph::dql
