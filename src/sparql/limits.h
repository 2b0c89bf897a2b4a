// What the parser refuses, so that nothing after it overflows a stack or plans without end.
#pragma once

#include <cstddef>

namespace hopgraph::sparql {

// Levels of braces, brackets and parentheses. Each arithmetic operator of a chain is a level too.
inline constexpr size_t kMaxNesting = 256;
// In one query or update operation: triple patterns, path steps, groups, filters, assignments,
// aggregates and keys. Data and templates do not count.
inline constexpr size_t kMaxElements = 4096;
// In one query or update operation, with the blank nodes of its patterns.
inline constexpr size_t kMaxVariables = 16384;

}  // namespace hopgraph::sparql
