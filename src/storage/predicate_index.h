// Which predicates a node occurs with. The index is a tablet of its own with a family for each
// Position, whose lists hold predicates. Erasing a statement leaves it as it is.
#pragma once

#include <array>
#include <cstdint>

#include "base/ids.h"
#include "catalog/family.h"
#include "catalog/write_set.h"
#include "postings/entries.h"
#include "storage/list_reader.h"

namespace hopgraph::storage {

inline constexpr NodeId kPredicateIndex = 0;

inline constexpr std::array kPositions = {Position::kSubject, Position::kObject, Position::kGraph};

constexpr Family IndexFamily(Position position) { return static_cast<Family>(position); }
constexpr Position IndexPosition(Family family) { return static_cast<Position>(family); }

// The key of a node's list. Neighbouring ids mostly have the same predicates, so they share one.
constexpr uint64_t IndexBucket(NodeId node, Position position) {
  constexpr int kSharedBits = 4;
  return position == Position::kGraph ? node : node >> kSharedBits;
}

// What `writes` adds to the index.
Entries DeriveIndexEntries(const WriteSet& writes, Position position);

}  // namespace hopgraph::storage
