// What the DQL parsers refuse, far above real use.
#pragma once

#include <cstddef>

namespace hopgraph::dql {

// How deep blocks, fragments, filters, math and JSON values may nest.
inline constexpr size_t kMaxDepth = 256;
// The memory that a parsed query may take once its fragments and parameters are filled in: about
// 100,000 fields or 3 million listed values.
inline constexpr size_t kMaxQueryBytes = size_t{128} << 20;
inline constexpr size_t kMaxSortKeys = 64;
inline constexpr size_t kMaxFacetKeys = 1024;  // In one @facets.
inline constexpr size_t kMaxPredicateBytes = 65535;

}  // namespace hopgraph::dql
