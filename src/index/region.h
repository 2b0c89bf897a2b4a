// A point or an area on the sphere of the Earth.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "term/term.h"

namespace hopgraph {

// An area is the union of polygons with great-circle edges, each an outer ring less its holes, and
// includes its boundary. A ring stands for the smaller part of the sphere, whichever way it winds.
// Reusing a Region saves allocations.
class Region {
 public:
  // Both ends count.
  struct CellRange {
    int64_t first = 0;
    int64_t last = 0;
  };

  Region();
  ~Region();

  // Takes what ParseOutlines does. After a failure the region must be assigned again before use.
  Status Assign(std::string_view text);
  // False unless `value` is a literal, of any datatype, whose text Assign takes.
  bool AssignValue(Term value);

  bool is_point() const;
  bool is_area() const;
  // Each point, line or polygon of `other` must lie within one polygon. Only areas contain
  // anything.
  bool Contains(const Region& other) const;
  bool Intersects(const Region& area) const;
  // Whether any of this lies within `metres` of `point`.
  bool IsNear(const Region& point, double metres) const;

  // S2 cells that cover this: its tokens.
  std::vector<int64_t> Cells() const;
  // Every region that intersects this one, or lies within `metres` of this point, has a cell in
  // one of these ranges, which ascend and do not overlap.
  std::vector<CellRange> CellsAround(double metres) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hopgraph
