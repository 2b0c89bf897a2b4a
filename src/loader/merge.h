#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "base/status.h"
#include "loader/scratch.h"

namespace hopgraph::loader {

// Visits the records of sorted spills in order; of equal records, that of the earlier spill first.
// A Cursor is made from a spill, moves to its next record with `StatusOr<bool> Next()`, and has a
// `key()` with <=>. `visit` takes the cursor and the index of its spill, and returns a Status.
template <class Cursor, class Visit>
Status MergeSpills(std::span<const Spill> spills, Visit visit) {
  struct Source {
    Cursor* cursor;
    size_t index;

    bool operator<(const Source& other) const {
      const auto order = cursor->key() <=> other.cursor->key();
      return order != 0 ? order < 0 : index < other.index;
    }
  };
  std::deque<Cursor> cursors;
  std::vector<Source> heap;  // The least first.
  for (size_t index = 0; index < spills.size(); ++index) {
    HG_ASSIGN_OR_RETURN(const bool any, cursors.emplace_back(spills[index]).Next());
    if (any) heap.push_back({&cursors.back(), index});
  }
  std::sort(heap.begin(), heap.end());

  while (!heap.empty()) {
    HG_RETURN_IF_ERROR(visit(*heap[0].cursor, heap[0].index));
    HG_ASSIGN_OR_RETURN(const bool more, heap[0].cursor->Next());
    if (!more) {
      heap[0] = heap.back();
      heap.pop_back();
    }
    for (size_t parent = 0, child = 1; child < heap.size(); parent = child, child = 2 * child + 1) {
      if (child + 1 < heap.size() && heap[child + 1] < heap[child]) ++child;
      if (heap[parent] < heap[child]) break;
      std::swap(heap[parent], heap[child]);
    }
  }
  return OkStatus();
}

}  // namespace hopgraph::loader
