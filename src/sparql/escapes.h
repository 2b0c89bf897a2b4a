// SPARQL lets \u and \U escapes stand for any character of a request.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace hopgraph::sparql {

// Returns `text` with those escapes decoded that are outside strings, IRIs and comments, or nothing
// if it has none. Inside them an escape is data: it never ends the token. `text` is valid UTF-8.
std::optional<std::string> DecodeBareEscapes(std::string_view text);

// The offset in `text` of what is at `decoded_offset` in the result of DecodeBareEscapes.
size_t OffsetBeforeDecoding(std::string_view text, size_t decoded_offset);

}  // namespace hopgraph::sparql
