// Geometries as GeoJSON writes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace hopgraph {

// Checks a GeoJSON geometry, which may use single quotes, and returns it without spaces or other
// members, each number in the fewest digits that identify it: {"type":"Point","coordinates":[1,2]}.
// Takes every type but GeometryCollection. Fails with InvalidArgument.
StatusOr<std::string> NormalizeGeoJson(std::string_view text);

// What search sees of a geometry: a point, or the rings of its polygons.
struct Outlines {
  struct Position {
    double longitude = 0;
    double latitude = 0;
    friend bool operator==(Position, Position) = default;
  };
  struct Ring {
    size_t end = 0;       // In `positions`.
    bool is_hole = true;  // In the last ring before it that is none.
  };

  bool is_point() const { return rings.empty() && positions.size() == 1; }

  std::vector<Position> positions;  // A ring ends with its first.
  std::vector<Ring> rings;
};

// Reads a Point, Polygon or MultiPolygon, as GeoJSON or as its bare coordinates, or a bare ring.
Status ParseOutlines(std::string_view text, Outlines& outlines);

}  // namespace hopgraph
