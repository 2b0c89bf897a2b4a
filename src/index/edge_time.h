// The time of an edge, by which Tokenizer::kTime orders a subject's list.
#pragma once

#include <cstdint>
#include <string_view>

#include "term/facets.h"

namespace hopgraph {

inline constexpr std::string_view kTimeFacet = "time";
// The index's one option: the predicate that holds the same edges backwards.
inline constexpr std::string_view kInverseOption = "inverse";

// 0 unless the packed `facets` have an integer of that name.
inline int64_t TimeOfEdge(Term facets) {
  TextArena arena;
  const Term time = FindFacet(facets, kTimeFacet, arena);
  return time.kind == Kind::kInteger ? time.signed_value() : 0;
}

// What stands for a time in the index: the newest sorts first. Part of the disk format.
constexpr Term TimeRank(int64_t time) { return Term::Integer(~time); }

}  // namespace hopgraph
