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

// What search sees of a geometry: a point, or the outer ring of each polygon.
struct Outlines {
  struct Position {
    double longitude = 0;
    double latitude = 0;
    friend bool operator==(Position, Position) = default;
  };

  bool is_point() const { return ring_ends.empty() && positions.size() == 1; }

  std::vector<Position> positions;  // A ring ends with its first.
  std::vector<size_t> ring_ends;
};

// Reads a Point, Polygon or MultiPolygon, as GeoJSON or as its bare coordinates, or a bare ring.
Status ParseOutlines(std::string_view text, Outlines& outlines);

}  // namespace hopgraph
