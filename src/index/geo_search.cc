#include <cmath>

#include "index/region.h"
#include "index/search.h"

namespace hopgraph {
namespace {

class GeoSearch final : public ValueSearch {
 public:
  GeoSearch(GeoRelation relation, double metres) : relation_(relation), metres_(metres) {}

  Status Initialize(std::string_view geometry) {
    HG_RETURN_IF_ERROR(query_.Assign(geometry));
    if (relation_ == GeoRelation::kNear) {
      if (!query_.is_point()) return InvalidArgument("the geometry must be a point");
      if (std::isnan(metres_) || metres_ < 0) {
        return InvalidArgument("the distance must be 0 or more metres, not {}", metres_);
      }
    } else if (relation_ != GeoRelation::kContains && !query_.is_area()) {
      return InvalidArgument("the geometry must be a polygon or several, not a point or a line");
    }
    return OkStatus();
  }

  std::optional<bool> Matches(Term value) const override {
    thread_local Region region;
    if (!region.AssignValue(value)) return std::nullopt;
    switch (relation_) {
      case GeoRelation::kNear:
        return region.IsNear(query_, metres_);
      case GeoRelation::kWithin:
        return query_.Contains(region);
      case GeoRelation::kContains:
        return region.Contains(query_);
      case GeoRelation::kIntersects:
        return region.Intersects(query_);
    }
    return std::nullopt;
  }

  std::optional<TokenQuery> Tokens() const override {
    TokenQuery query{.tokenizer = Tokenizer::kGeo};
    for (const Region::CellRange range : query_.CellsAround(metres_)) {
      query.tokens.Append(Term::Integer(range.first));
      query.last_tokens.Append(Term::Integer(range.last));
    }
    return query;
  }

 private:
  const GeoRelation relation_;
  const double metres_;
  Region query_;
};

}  // namespace

ValueSearchOr MakeGeoSearch(GeoRelation relation, std::string_view geometry, double metres) {
  auto search = std::make_unique<GeoSearch>(relation, metres);
  HG_RETURN_IF_ERROR(search->Initialize(geometry));
  return search;
}

}  // namespace hopgraph
