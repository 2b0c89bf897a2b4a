// What the planner knows of a tablet. All of it is an estimate: no result may depend on it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "catalog/family.h"
#include "term/text_arena.h"

namespace hopgraph {

struct KeyCount {
  OwnedTerm key;
  uint64_t entries = 0;
};

struct FamilyStatistics {
  uint64_t entries = 0;
  uint64_t keys = 0;
  // The sum of the squares of the list sizes, which measures skew.
  double squared_sizes = 0;
  KindSet key_kinds = 0;
  // The longest lists, longest first; at most 64.
  std::vector<KeyCount> heavy_hitters;
  // Up to 64 keys in ascending order that cut the entries into equal parts, the first key and the
  // last among them. Only for the reverse families, and only keys without text.
  std::vector<Term> quantiles;
};

struct TabletStatistics {
  std::array<FamilyStatistics, kStoredFamilyCount> families;

  const FamilyStatistics& operator[](Family family) const {
    return families[static_cast<size_t>(family)];
  }
};

}  // namespace hopgraph
