#include "term/value_type.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace hopgraph {
namespace {

// In the order of ValueType.
constexpr auto kValueTypeNames =
    std::to_array<std::string_view>({"default", "uid", "string", "int", "float", "bool", "datetime",
                                     "geo", "password", "float32vector", "bigfloat", "binary"});

}  // namespace

std::string_view NameOf(ValueType type) { return kValueTypeNames[static_cast<size_t>(type)]; }

std::optional<ValueType> FindValueType(std::string_view name) {
  for (size_t i = 0; i < kValueTypeNames.size(); ++i) {
    if (EqualsIgnoringCase(name, kValueTypeNames[i])) {
      return static_cast<ValueType>(i);
    }
  }
  return std::nullopt;
}

}  // namespace hopgraph
