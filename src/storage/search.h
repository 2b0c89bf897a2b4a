#pragma once

#include <cstddef>

namespace hopgraph::storage {

// The first index in [begin, end) for which `before` is false, or `end`. `before` must be true up
// to some index and false from there on. Takes no branch on the outcome of a comparison.
template <class Predicate>
size_t PartitionPoint(size_t begin, size_t end, Predicate before) {
  if (begin == end) return end;
  for (size_t size = end - begin; size > 1; size -= size / 2) {
    const size_t middle = begin + size / 2;
    begin = before(middle) ? middle : begin;
  }
  return begin + static_cast<size_t>(before(begin));
}

}  // namespace hopgraph::storage
