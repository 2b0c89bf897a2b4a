// The binary forms in which Dgraph's clients send values, as the text that stands for the same.
// Each function fails with InvalidArgument on other bytes.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// From Go's Time.MarshalBinary to RFC 3339.
StatusOr<std::string> DecodeGoTime(std::string_view bytes);
// From two-dimensional well-known binary to GeoJSON.
StatusOr<std::string> DecodeWellKnownBinary(std::string_view bytes);
// From little-endian floats to a JSON array.
StatusOr<std::string> DecodeFloats(std::string_view bytes);

}  // namespace hopgraph
