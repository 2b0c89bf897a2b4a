#include "index/region.h"

#include <s2/s2cap.h>
#include <s2/s2cell_union.h>
#include <s2/s2latlng.h>
#include <s2/s2loop.h>
#include <s2/s2region_coverer.h>

#include <algorithm>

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

  std::unique_ptr<S2Loop> outer;
  std::vector<std::unique_ptr<S2Loop>> holes;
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
  bool Reaches(const S2Point& other, double metres) const {
    if (polygons.empty()) return S1Angle(point, other) <= AngleOfMetres(metres + kBoundaryMetres);
    return std::ranges::any_of(
        polygons, [&](const Polygon& polygon) { return polygon.Reaches(other, metres); });
  }

  Outlines outlines;
  S2Point point;  // If there are no polygons.
  std::vector<Polygon> polygons;
};

Region::Region() : state_(std::make_unique<State>()) {}
Region::~Region() = default;

Status Region::Assign(std::string_view text) {
  const Outlines& outlines = state_->outlines;
  state_->polygons.clear();
  HG_RETURN_IF_ERROR(ParseOutlines(text, state_->outlines));
  state_->point = PointAt(outlines.positions[0]);
  size_t at = 0;
  for (const auto [end, is_hole] : outlines.rings) {
    std::vector<S2Point> vertices;
    for (; at < end; ++at) vertices.push_back(PointAt(outlines.positions[at]));
    vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
    vertices.pop_back();
    if (vertices.size() < 3 && is_hole) continue;  // It has no area.
    if (vertices.size() < 3) return InvalidArgument("a polygon's ring needs 3 distinct positions");
    auto ring = std::make_unique<S2Loop>(vertices, S2Debug::DISABLE);
    // By area, since S2's own test fails for a ring that crosses itself.
    if (ring->GetArea() > 2 * M_PI) ring->Invert();
    if (is_hole) {
      state_->polygons.back().holes.push_back(std::move(ring));
    } else {
      state_->polygons.push_back({std::move(ring)});
    }
  }
  return OkStatus();
}

bool Region::AssignValue(Term value) {
  return value.is_literal() && HasText(value.kind) && Assign(value.text().value()).ok();
}

bool Region::is_point() const { return state_->polygons.empty(); }

bool Region::Contains(const Region& other) const {
  if (is_point()) return false;
  if (other.is_point()) return state_->Reaches(other.state_->point, 0);
  return std::ranges::all_of(other.state_->polygons, [&](const Polygon& inner) {
    return std::ranges::any_of(state_->polygons,
                               [&](const Polygon& outer) { return outer.Contains(inner); });
  });
}

bool Region::Intersects(const Region& other) const {
  if (is_point()) return other.IsNear(*this, 0);
  if (other.is_point()) return IsNear(other, 0);
  return std::ranges::any_of(other.state_->polygons, [&](const Polygon& theirs) {
    return std::ranges::any_of(state_->polygons,
                               [&](const Polygon& ours) { return ours.Intersects(theirs); });
  });
}

bool Region::IsNear(const Region& point, double metres) const {
  return state_->Reaches(point.state_->point, metres);
}

std::vector<int64_t> Region::Cells() const {
  std::vector<S2CellId> covering;
  if (is_point()) covering.emplace_back(state_->point);
  for (const Polygon& each : state_->polygons) AppendCovering(*each.outer, kCellsOfRing, covering);
  std::vector<int64_t> cells(covering.size());
  std::ranges::transform(covering, cells.begin(), TokenOfCell);
  return cells;
}

std::vector<Region::CellRange> Region::CellsAround(double metres) const {
  std::vector<S2CellId> covering;
  if (is_point()) {
    const S2Cap cap(state_->point, AngleOfMetres(metres + 2 * kBoundaryMetres));
    AppendCovering(cap, kCellsOfSearch, covering);
  }
  for (const Polygon& each : state_->polygons)
    AppendCovering(*each.outer, kCellsOfSearch, covering);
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
