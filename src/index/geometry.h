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

// What search sees of a geometry: its points, its lines or the rings of its polygons.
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

  std::vector<Position> positions;  // A ring ends with its first.
  std::vector<Ring> rings;
  std::vector<size_t> line_ends;  // If there are no rings. A point is a line of one position.
};

// Reads GeoJSON, or the bare coordinates of a Point, a ring, a Polygon or a MultiPolygon.
Status ParseOutlines(std::string_view text, Outlines& outlines);

}  // namespace hopgraph
