// A shape is a group of nodes that are alike: those with the same types, or without any, those at
// the same end of the same predicate.
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

namespace hopgraph::ask {

using ShapeId = uint32_t;
inline constexpr ShapeId kLiteralShape = 0;

// Ascending.
using Shapes = absl::InlinedVector<ShapeId, 4>;

inline bool Holds(const Shapes& shapes, ShapeId shape) {
  return std::binary_search(shapes.begin(), shapes.end(), shape);
}

inline bool HoldsNodes(const Shapes& shapes) {
  return !shapes.empty() && shapes.back() != kLiteralShape;
}

inline void Include(Shapes& shapes, ShapeId shape) {
  auto* const place = std::lower_bound(shapes.begin(), shapes.end(), shape);
  if (place == shapes.end() || *place != shape) shapes.insert(place, shape);
}

// The shapes of nodes that are in both.
inline Shapes CommonNodes(const Shapes& a, const Shapes& b) {
  Shapes common;
  for (const ShapeId shape : a) {
    if (shape != kLiteralShape && Holds(b, shape)) common.push_back(shape);
  }
  return common;
}

}  // namespace hopgraph::ask
