// Searches of a range of indexes that take no branch on the outcome of a comparison. The predicate
// must be true up to some index and false from there on.
#pragma once

#include <cstddef>

namespace hopgraph {

// The last index in [begin, end) for which `before` is true, or else `begin`.
template <class Predicate>
size_t LastWhere(size_t begin, size_t end, Predicate before) {
  for (size_t size = end - begin; size > 1; size -= size / 2) {
    const size_t middle = begin + size / 2;
    begin = before(middle) ? middle : begin;
  }
  return begin;
}

// The first index in [begin, end) for which `before` is false, or `end`.
template <class Predicate>
size_t PartitionPoint(size_t begin, size_t end, Predicate before) {
  if (begin == end) return end;
  const size_t last = LastWhere(begin, end, before);
  return last + static_cast<size_t>(before(last));
}

}  // namespace hopgraph
