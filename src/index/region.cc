#include "index/region.h"

#include <s2/mutable_s2shape_index.h>
#include <s2/s2cap.h>
#include <s2/s2cell_union.h>
#include <s2/s2crossing_edge_query.h>
#include <s2/s2edge_distances.h>
#include <s2/s2latlng.h>
#include <s2/s2loop.h>
#include <s2/s2polyline.h>
#include <s2/s2region_coverer.h>

#include <algorithm>
#include <span>
#include <utility>

#include "index/geometry.h"

namespace hopgraph {
namespace {

constexpr double kEarthRadiusMetres = 6'371'000;
// A point this near to a boundary lies on it; it allows for rounding alone.
constexpr double kBoundaryMetres = 1e-7;
constexpr int kCellsOfRing = 12;
constexpr int kCellsOfSearch = 24;
// About 10 m across. It bounds the ancestors that a search looks up.
constexpr int kFinestAreaLevel = 20;

S1Angle AngleOfMetres(double metres) { return S1Angle::Radians(metres / kEarthRadiusMetres); }

S2Point PointAt(Outlines::Position position) {
  const S2LatLng place = S2LatLng::FromDegrees(position.latitude, position.longitude);
  if (place.is_valid()) return place.ToPoint();
  // Angles past their range go on around the sphere.
  const double latitude = place.lat().radians();
  const double longitude = place.lng().radians();
  return {cos(longitude) * cos(latitude), sin(longitude) * cos(latitude), sin(latitude)};
}

bool RingReaches(const S2Loop& ring, const S2Point& point, double metres) {
  const S1Angle reach = AngleOfMetres(metres + kBoundaryMetres);
  if (ring.Contains(point)) return true;
  return ring.GetRectBound().Intersects(S2Cap(point, reach).GetRectBound()) &&
         ring.GetDistanceToBoundary(point) <= reach;
}

// Distinct neighbours, or a single point.
using Line = std::span<const S2Point>;

bool LineReaches(Line line, const S2Point& point, double metres) {
  const S1Angle reach = AngleOfMetres(metres + kBoundaryMetres);
  for (size_t i = 1; i < line.size(); ++i) {
    if (S2::GetDistance(point, line[i - 1], line[i]) <= reach) return true;
  }
  return S1Angle(point, line[0]) <= reach;
}

struct Polygon {
  bool Reaches(const S2Point& point, double metres) const {
    const auto isolates = [&](const auto& hole) {
      return hole->Contains(point) &&
             hole->GetDistanceToBoundary(point) > AngleOfMetres(metres + kBoundaryMetres);
    };
    return RingReaches(*outer, point, metres) && std::ranges::none_of(holes, isolates);
  }

  bool HasHoleAround(const S2Loop& ring) const {
    return std::ranges::any_of(holes, [&](const auto& hole) { return hole->Contains(ring); });
  }

  bool Contains(const Polygon& other) const {
    return outer->Contains(*other.outer) && std::ranges::all_of(holes, [&](const auto& hole) {
             return !hole->Intersects(*other.outer) || other.HasHoleAround(*hole);
           });
  }

  bool Intersects(const Polygon& other) const {
    return outer->Intersects(*other.outer) && !HasHoleAround(*other.outer) &&
           !other.HasHoleAround(*outer);
  }

  bool IsCrossedBy(Line line) const {
    if (line.size() == 1) return false;
    S2CrossingEdgeQuery query(edges.get());
    for (size_t i = 1; i < line.size(); ++i) {
      if (!query.GetCrossingEdges(line[i - 1], line[i], s2shapeutil::CrossingType::INTERIOR)
               .empty())
        return true;
    }
    return false;
  }

  bool Contains(Line line) const {
    // An edge between two corners crosses nothing, and yet may lie outside.
    for (size_t i = 1; i < line.size(); ++i) {
      if (!Reaches((line[i - 1] + line[i]).Normalize(), 0)) return false;
    }
    return std::ranges::all_of(line, [&](const S2Point& point) { return Reaches(point, 0); }) &&
           !IsCrossedBy(line);
  }

  bool Intersects(Line line) const {
    return std::ranges::any_of(line, [&](const S2Point& point) { return Reaches(point, 0); }) ||
           IsCrossedBy(line);
  }

  std::unique_ptr<S2Loop> outer;
  std::vector<std::unique_ptr<S2Loop>> holes;
  // Of all these rings. S2 builds it when it is first asked.
  std::unique_ptr<MutableS2ShapeIndex> edges = std::make_unique<MutableS2ShapeIndex>();
};

void AppendCovering(const S2Region& region, int cells, std::vector<S2CellId>& covering) {
  S2RegionCoverer::Options options;
  options.set_max_cells(cells);
  options.set_max_level(kFinestAreaLevel);
  for (const S2CellId cell : S2RegionCoverer(options).GetCovering(region)) covering.push_back(cell);
}

// Keeps the order of ids, so the descendants of a cell are a range of tokens.
int64_t TokenOfCell(S2CellId cell) { return static_cast<int64_t>(cell.id() ^ Term::kSignBit); }

}  // namespace

struct Region::State {
  // Appends the positions from `begin` to `end`, without those that repeat the one before.
  Line AddVertices(size_t begin, size_t end) {
    const size_t first = vertices.size();
    for (size_t at = begin; at < end; ++at) {
      const S2Point vertex = PointAt(outlines.positions[at]);
      if (at == begin || vertex != vertices.back()) vertices.push_back(vertex);
    }
    return Line(vertices).subspan(first);
  }

  // Whether one polygon of this has each of `parts`, which are lines or polygons.
  bool ContainsAll(const auto& parts) const {
    return std::ranges::all_of(parts, [&](const auto& part) {
      return std::ranges::any_of(polygons,
                                 [&](const Polygon& each) { return each.Contains(part); });
    });
  }

  bool IntersectsAny(const auto& parts) const {
    return std::ranges::any_of(parts, [&](const auto& part) {
      return std::ranges::any_of(polygons,
                                 [&](const Polygon& each) { return each.Intersects(part); });
    });
  }

  void Cover(int cells, std::vector<S2CellId>& covering) const {
    for (const Line line : lines) {
      if (line.size() == 1) {
        covering.emplace_back(line[0]);
      } else {
        AppendCovering(S2Polyline({line.data(), line.size()}, S2Debug::DISABLE), cells, covering);
      }
    }
    for (const Polygon& each : polygons) AppendCovering(*each.outer, cells, covering);
  }

  Outlines outlines;
  std::vector<S2Point> vertices;  // Has room for all positions, since `lines` point into it.
  std::vector<Line> lines;
  std::vector<Polygon> polygons;
};

Region::Region() : state_(std::make_unique<State>()) {}
Region::~Region() = default;

Status Region::Assign(std::string_view text) {
  const Outlines& outlines = state_->outlines;
  state_->vertices.clear();
  state_->lines.clear();
  state_->polygons.clear();
  HG_RETURN_IF_ERROR(ParseOutlines(text, state_->outlines));
  state_->vertices.reserve(outlines.positions.size());
  size_t at = 0;
  for (const size_t end : outlines.line_ends) {
    state_->lines.push_back(state_->AddVertices(std::exchange(at, end), end));
  }
  for (const auto [end, is_hole] : outlines.rings) {
    const Line closed = state_->AddVertices(std::exchange(at, end), end);
    const absl::Span<const S2Point> corners(closed.data(), closed.size() - 1);
    if (corners.size() < 3 && is_hole) continue;  // It has no area.
    if (corners.size() < 3) return InvalidArgument("a polygon's ring needs 3 distinct positions");
    auto ring = std::make_unique<S2Loop>(corners, S2Debug::DISABLE);
    // By area, since S2's own test fails for a ring that crosses itself.
    if (ring->GetArea() > 2 * M_PI) ring->Invert();
    Polygon& polygon = is_hole ? state_->polygons.back() : state_->polygons.emplace_back();
    polygon.edges->Add(std::make_unique<S2Loop::Shape>(ring.get()));
    (is_hole ? polygon.holes.emplace_back() : polygon.outer) = std::move(ring);
  }
  return OkStatus();
}

bool Region::AssignValue(Term value) {
  return value.is_literal() && HasText(value.kind) && Assign(value.text().value()).ok();
}

bool Region::is_point() const { return state_->vertices.size() == 1; }
bool Region::is_area() const { return !state_->polygons.empty(); }

bool Region::Contains(const Region& other) const {
  return state_->ContainsAll(other.state_->lines) && state_->ContainsAll(other.state_->polygons);
}

bool Region::Intersects(const Region& area) const {
  return area.state_->IntersectsAny(state_->lines) || area.state_->IntersectsAny(state_->polygons);
}

bool Region::IsNear(const Region& point, double metres) const {
  const S2Point& centre = point.state_->vertices[0];
  return std::ranges::any_of(state_->lines,
                             [&](Line line) { return LineReaches(line, centre, metres); }) ||
         std::ranges::any_of(state_->polygons,
                             [&](const Polygon& each) { return each.Reaches(centre, metres); });
}

std::vector<int64_t> Region::Cells() const {
  std::vector<S2CellId> covering;
  state_->Cover(kCellsOfRing, covering);
  std::vector<int64_t> cells(covering.size());
  std::ranges::transform(covering, cells.begin(), TokenOfCell);
  return cells;
}

std::vector<Region::CellRange> Region::CellsAround(double metres) const {
  std::vector<S2CellId> covering;
  if (is_point()) {
    const S2Cap cap(state_->vertices[0], AngleOfMetres(metres + 2 * kBoundaryMetres));
    AppendCovering(cap, kCellsOfSearch, covering);
  } else {
    state_->Cover(kCellsOfSearch, covering);
  }
  // Two cells meet only if one is the other's ancestor.
  std::vector<CellRange> ranges;
  for (const S2CellId cell : S2CellUnion(std::move(covering))) {
    ranges.push_back({TokenOfCell(cell.range_min()), TokenOfCell(cell.range_max())});
    for (int level = 0; level < cell.level(); ++level) {
      ranges.push_back({TokenOfCell(cell.parent(level)), TokenOfCell(cell.parent(level))});
    }
  }
  std::ranges::sort(ranges, {}, &CellRange::first);
  const auto repeats = std::ranges::unique(ranges, {}, &CellRange::first);
  ranges.erase(repeats.begin(), repeats.end());
  return ranges;
}

}  // namespace hopgraph
