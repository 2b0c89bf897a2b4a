#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "postings/entries.h"
#include "term/text_arena.h"

namespace hopgraph::storage {

// The least entry that belongs in a block. Its target is unbound unless it falls within a list, and
// all of it is unbound for a first block.
struct Bound {
  OwnedTerm key;
  OwnedTerm target;
  OwnedTerm extra;

  // A short bound that is above `before` and not above `after`.
  static Bound Between(const Entry& before, const Entry& after);

  Entry get() const { return {key.get(), target.get(), extra.get()}; }
};

// Runs of inserted entries that folds have appended to a block's value instead of rewriting it. The
// value may have more by now, which belong to later versions of the block.
struct Additions {
  uint64_t count = 0;
  uint64_t entries = 0;
  uint64_t bytes = 0;  // Encoded.
};

// What is known of a block without reading it.
struct Outline {
  Bound bound;
  std::string summary;   // See summary.h. It leaves out the additions.
  uint64_t entries = 0;  // Likewise.
  Additions additions;

  size_t bytes() const;
};

void EncodeOutline(const Outline& outline, std::string& out);
StatusOr<Outline> DecodeOutline(std::string_view bytes);

}  // namespace hopgraph::storage
