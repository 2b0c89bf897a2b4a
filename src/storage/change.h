// What commits and pending writes do to one family.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/family.h"
#include "catalog/write_set.h"
#include "postings/entries.h"

namespace hopgraph::storage {

// Erases, and then inserts.
struct Change {
  Entries erased;
  Entries inserted;

  size_t size() const { return erased.size() + inserted.size(); }
  // Makes it fit to be kept, and returns the bytes that it then takes.
  size_t Pack();
};

// The part of `statements` that one of kFamilies holds, in its order. Owns its text.
Entries DeriveEntries(const Statements& statements, Family family);

// True if `writes` begins by emptying the given family.
bool Clears(const WriteSet& writes, NodeId predicate, Family family);

// The rows of a change that fall to one block.
struct Piece {
  const Change* change;
  size_t erased_begin = 0;
  size_t erased_end = 0;
  size_t inserted_begin = 0;
  size_t inserted_end = 0;

  size_t size() const { return erased_end - erased_begin + inserted_end - inserted_begin; }
};

// `base` after each of `pieces` in turn. Shares the owners of their text.
Entries ApplyPieces(Entries base, std::span<const Piece> pieces);

// One committed change that is not yet folded into blocks.
struct Delta {
  Delta(MemoryBudget& budget, uint64_t sequence, Timestamp at, bool clears, Change change);

  uint64_t sequence;  // Its place among the store's deltas, from 1.
  Timestamp at;
  bool clears;  // If so, it empties the family and its change is empty.
  Change change;
  Reservation memory;
};

using DeltaPtr = std::shared_ptr<const Delta>;

// The sequence is not included, being part of the key.
void EncodeDelta(const Delta& delta, std::string& out);
StatusOr<DeltaPtr> DecodeDelta(MemoryBudget& budget, uint64_t sequence, std::string_view bytes);

}  // namespace hopgraph::storage
