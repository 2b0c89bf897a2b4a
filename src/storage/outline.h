#pragma once

#include <cstddef>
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

// What is known of a block without reading it.
struct Outline {
  Bound bound;
  std::string summary;  // See summary.h.

  size_t bytes() const;
};

void EncodeOutline(const Outline& outline, std::string& out);
StatusOr<Outline> DecodeOutline(std::string_view bytes);

}  // namespace hopgraph::storage
