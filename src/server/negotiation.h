// Content negotiation, after RFC 9110 section 12.5.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/format.h"

namespace hopgraph {

// The offer that an Accept field likes best, if it takes any. Among equals, one that is named wins
// over one that a wildcard covers, then the one named first, then the one offered first.
std::optional<Format> Negotiate(std::string_view accept, std::span<const Format> offers);

bool AcceptsGzip(std::string_view accept_encoding);

}  // namespace hopgraph
