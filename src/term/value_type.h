// The types that a schema can give a predicate, and the terms that stand for their values.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hopgraph {

// The numbers are stored on disk.
enum class ValueType : uint8_t {
  kDefault = 0,   // As kString, or a literal of a datatype that is none of those below.
  kUid = 1,       // A kNode.
  kString = 2,    // A kString or kLangString.
  kInt = 3,       // A kInteger.
  kFloat = 4,     // A kDouble.
  kBool = 5,      // A kBoolean.
  kDateTime = 6,  // An xsd:dateTime with a zone: a kDateTime in UTC, and otherwise a kTyped.
  // These are kTyped, with the datatypes below.
  kGeo = 7,       // A GeoJSON geometry.
  kPassword = 8,  // A bcrypt hash.
  kVector = 9,    // A JSON array of 32-bit floats.
  kBigFloat = 10,
  kBinary = 11,
};

namespace datatype {
inline constexpr std::string_view kGeo = "http://www.opengis.net/ont/geosparql#geoJSONLiteral";
inline constexpr std::string_view kPassword = "urn:hopgraph:type:password";
inline constexpr std::string_view kVector = "urn:hopgraph:type:float32vector";
inline constexpr std::string_view kBigFloat = "urn:hopgraph:type:bigfloat";
inline constexpr std::string_view kBinary = "http://www.w3.org/2001/XMLSchema#base64Binary";
}  // namespace datatype

// As a schema query gives it, such as "datetime".
std::string_view NameOf(ValueType type);
// In any letter case.
std::optional<ValueType> FindValueType(std::string_view name);

}  // namespace hopgraph
