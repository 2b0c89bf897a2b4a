// The facets of one edge, packed into the text of one kString. Part of the disk format.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph {

// A value is a kString, kInteger, kDouble, kBoolean or an xsd:dateTime.
struct Facet {
  std::string_view key;
  Term value;
};

// Keys may come in any order, and the last of equal ones counts. Unbound if there are none.
Term PackFacets(std::span<const Facet> facets, TextArena& arena);
// Ascending by key, and empty for an unbound term. Keys point into `packed`, text into `arena`.
std::vector<Facet> UnpackFacets(Term packed, TextArena& arena);
// Unbound if there is no such key.
Term FindFacet(Term packed, std::string_view key, TextArena& arena);

}  // namespace hopgraph
