#pragma once

#include <cstddef>

#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph {

// The most bytes of lexical form that a key of the reverse families has. Part of the disk format.
inline constexpr size_t kLongestIndexKey = 64;

inline bool NeedsDigest(Term term) {
  return HasText(term.kind) && term.kind != Kind::kName && term.kind != Kind::kDigest &&
         term.text().value().size() > kLongestIndexKey;
}

// The key under which the reverse families list `object`: itself or, so that long texts are stored
// only once, a kDigest made in `arena`. Equal terms have equal keys, and a key is its own key.
Term IndexKey(Term object, TextArena& arena);

}  // namespace hopgraph
