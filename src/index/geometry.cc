#include "index/geometry.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

namespace hopgraph {
namespace {

using JsonArray = simdjson::dom::array;
using JsonElement = simdjson::dom::element;

enum class Shape : uint8_t { kPoints, kLines, kRings };

struct GeometryType {
  std::string_view name;
  int depth;  // Of the arrays around a number.
  Shape shape;
};

// Bare coordinates are of the first type with their depth.
constexpr auto kGeometryTypes = std::to_array<GeometryType>({
    {"Point", 1, Shape::kPoints},
    {"Polygon", 3, Shape::kRings},
    {"MultiPolygon", 4, Shape::kRings},
    {"MultiPoint", 2, Shape::kPoints},
    {"LineString", 2, Shape::kLines},
    {"MultiLineString", 3, Shape::kLines},
});

struct Coordinates {
  GeometryType type;
  JsonElement json;
};

// The result lasts until the thread's next call.
StatusOr<JsonElement> ParseGeometryJson(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  thread_local std::string padded;
  padded.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  padded.assign(text);
  std::ranges::replace(padded, '\'', '"');
  JsonElement root;
  if (parser.parse(padded).get(root) != simdjson::SUCCESS) {
    return InvalidArgument("a geometry must be valid JSON");
  }
  return root;
}

StatusOr<Coordinates> CoordinatesOfObject(JsonElement root) {
  std::string_view name;
  JsonElement json;
  if (root["type"].get(name) != simdjson::SUCCESS ||
      root["coordinates"].get(json) != simdjson::SUCCESS) {
    return InvalidArgument(R"(a geometry must be an object with "type" and "coordinates")");
  }
  const auto* type = std::ranges::find(kGeometryTypes, name, &GeometryType::name);
  if (type == kGeometryTypes.end()) {
    return InvalidArgument("\"{:.40}\" is not a type of geometry, such as Point or Polygon", name);
  }
  return Coordinates{*type, json};
}

StatusOr<Coordinates> BareCoordinates(JsonElement root) {
  int depth = 0;
  for (JsonElement inner = root; inner.is_array() && inner.at(0).get(inner) == simdjson::SUCCESS;) {
    ++depth;
  }
  if (depth == 2) return Coordinates{{"ring", 2, Shape::kRings}, root};
  const auto* type = std::ranges::find(kGeometryTypes, depth, &GeometryType::depth);
  if (type == kGeometryTypes.end()) {
    return InvalidArgument("coordinates must be those of a point, a polygon or several polygons");
  }
  return Coordinates{*type, root};
}

// Checks coordinates and collects their outlines.
class OutlineReader {
 public:
  OutlineReader(GeometryType type, Outlines& outlines) : type_(type), outlines_(outlines) {
    outlines.positions.clear();
    outlines.rings.clear();
    outlines.line_ends.clear();
  }

  Status Read(JsonElement json, int depth) {
    JsonArray array;
    if (json.get(array) != simdjson::SUCCESS || array.size() == 0) return WrongDepth();
    if (depth == 1) return ReadPosition(array);
    const size_t start = outlines_.positions.size();
    const size_t rings = outlines_.rings.size();
    for (const JsonElement part : array) HG_RETURN_IF_ERROR(Read(part, depth - 1));
    if (depth == 2 && type_.shape == Shape::kLines) EndLine();
    if (type_.shape != Shape::kRings) return OkStatus();
    if (depth == 2) HG_RETURN_IF_ERROR(CloseRing(start));
    // The first ring of a polygon is its outer one, and so is a bare ring.
    if (depth == 3 || type_.depth == 2) outlines_.rings[rings].is_hole = false;
    return OkStatus();
  }

 private:
  Status WrongDepth() const {
    return InvalidArgument("the coordinates of a {} must have the form {}longitude, latitude{}",
                           type_.name, std::string(type_.depth, '['),
                           std::string(type_.depth, ']'));
  }

  Status ReadPosition(JsonArray array) {
    std::array<double, 4> numbers{};  // A height and a measure may follow.
    if (array.size() < 2 || array.size() > numbers.size()) return WrongDepth();
    size_t count = 0;
    for (const JsonElement number : array) {
      if (number.get(numbers[count++]) != simdjson::SUCCESS) return WrongDepth();
    }
    outlines_.positions.push_back({numbers[0], numbers[1]});
    if (type_.shape == Shape::kPoints) EndLine();
    return OkStatus();
  }

  void EndLine() { outlines_.line_ends.push_back(outlines_.positions.size()); }

  Status CloseRing(size_t start) {
    const auto& positions = outlines_.positions;
    if (positions.size() - start < 4) {
      return InvalidArgument("a polygon's ring needs at least 4 positions");
    }
    if (positions[start] != positions.back()) {
      return InvalidArgument("a polygon's ring must end at its first position");
    }
    outlines_.rings.push_back({positions.size()});
    return OkStatus();
  }

  const GeometryType type_;
  Outlines& outlines_;
};

// `json` has passed OutlineReader.
void AppendCoordinates(JsonElement json, std::string& out) {
  JsonArray array;
  if (json.get(array) != simdjson::SUCCESS) {
    fmt::format_to(std::back_inserter(out), "{}", json.get_double().value_unsafe());
    return;
  }
  char separator = '[';
  for (const JsonElement part : array) {
    out.push_back(std::exchange(separator, ','));
    AppendCoordinates(part, out);
  }
  out.push_back(']');
}

}  // namespace

StatusOr<std::string> NormalizeGeoJson(std::string_view text) {
  HG_ASSIGN_OR_RETURN(const JsonElement root, ParseGeometryJson(text));
  HG_ASSIGN_OR_RETURN(const Coordinates coordinates, CoordinatesOfObject(root));
  const GeometryType type = coordinates.type;
  Outlines outlines;
  HG_RETURN_IF_ERROR(OutlineReader(type, outlines).Read(coordinates.json, type.depth));
  std::string out = fmt::format(R"({{"type":"{}","coordinates":)", type.name);
  AppendCoordinates(coordinates.json, out);
  out.push_back('}');
  return out;
}

Status ParseOutlines(std::string_view text, Outlines& outlines) {
  HG_ASSIGN_OR_RETURN(const JsonElement root, ParseGeometryJson(text));
  HG_ASSIGN_OR_RETURN(const Coordinates coordinates,
                      root.is_array() ? BareCoordinates(root) : CoordinatesOfObject(root));
  const GeometryType type = coordinates.type;
  return OutlineReader(type, outlines).Read(coordinates.json, type.depth);
}

}  // namespace hopgraph
