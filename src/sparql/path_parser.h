#pragma once

#include <cstddef>

#include "plan/relation.h"
#include "sparql/term_reader.h"

namespace hopgraph::sparql {

// Reads a property path, which may be a plain predicate.
Path ParsePath(TermReader& in);

// The number of links and negated predicates in it, at least 1.
size_t CountSteps(const Path& path);

}  // namespace hopgraph::sparql
