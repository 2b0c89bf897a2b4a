// The rows that a plan returns, put together as one list for each source node.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "dql/query.h"
#include "term/column.h"

namespace hopgraph::dql {

inline constexpr uint32_t kNoRow = UINT32_MAX;

// List i holds the entries in [offsets[i], offsets[i + 1]), and may be empty.
struct Lists {
  Buffer<uint32_t> offsets = {0};
  Column values;
  Column facets;  // Packed, for each entry; empty if none were read.

  size_t size() const { return offsets.size() - 1; }
  uint32_t begin(size_t list) const { return offsets[list]; }
  uint32_t end(size_t list) const { return offsets[list + 1]; }
  uint32_t length(size_t list) const { return end(list) - begin(list); }
  Term facets_of(size_t entry) const { return facets.empty() ? Term{} : facets[entry]; }

  // Leaves these entries, in this order, and the offsets as they are.
  void Gather(std::span<const uint32_t> entries);

  // Keeps the entries for which keep(list, entry) holds, asking in order.
  template <class Predicate>
  void Keep(Predicate keep) {
    Selection kept;
    kept.reserve(values.size());
    Buffer<uint32_t> new_offsets(offsets.size(), 0);
    for (size_t list = 0; list < size(); ++list) {
      for (uint32_t entry = begin(list); entry < end(list); ++entry) {
        if (keep(list, entry)) kept.push_back(entry);
      }
      new_offsets[list + 1] = static_cast<uint32_t>(kept.size());
    }
    offsets = std::move(new_offsets);
    if (kept.size() < values.size()) Gather(kept);
  }
};

// The position that a plan gave in a column of Numbers; 0 where it left that unbound.
inline uint32_t PositionAt(const Column& positions, size_t row) {
  return positions.kind(row) == Kind::kUnbound ? 0
                                               : static_cast<uint32_t>(positions.payloads()[row]);
}

// Puts row i in list `positions[i]` of `count` lists, keeping the order of rows.
Lists MakeLists(size_t count, const Column& positions, Column values, Column facets = {});
Lists EmptyLists(size_t count);
Lists OneList(Column values);
// A list for each row: its value, or nothing if that is unbound.
Lists ListPerRow(Column values);
// The first entry of each list, or unbound.
Column FirstEntries(const Lists& lists);
// For each entry, the number of its list.
Column ListNumbers(const Lists& lists);
// `count` rows that hold values[i] at `positions[i]` and are otherwise unbound.
Column Scatter(size_t count, const Column& positions, const Column& values);

// Gives each list its default order, nodes by uid and then literals, and drops repeated entries.
void PutInUidOrder(Lists& lists);
// Cuts each list as the field's `first`, `offset` and `random` say.
void CutToPage(const Field& field, Lists& lists);

struct Frontier {
  Buffer<NodeId> nodes;   // Ascending and distinct.
  Buffer<uint32_t> rows;  // For each term, its place in `nodes`, or kNoRow for a literal.
};

Frontier FrontierOf(const Column& terms);

}  // namespace hopgraph::dql
