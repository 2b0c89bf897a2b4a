// The order of ORDER BY, MIN and MAX: unbound, blank nodes, IRIs, then literals by value.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "base/request_context.h"
#include "plan/expression.h"
#include "term/column.h"

namespace hopgraph {

// A strict weak order that agrees with `<` wherever that is defined. Nodes must be kName terms.
std::weak_ordering CompareForOrder(Term a, Term b);

// For each row, a number such that rows compare as their numbers do. Nodes must be kName terms.
// Costs a copy for typed columns without text, and a sort of the distinct values otherwise.
StatusOr<Buffer<uint64_t>> OrderRanks(const RequestContext& request, const Column& values);

// The comparison that gives the same results with its sides swapped.
Op Mirrored(Op comparison);

// Both ends are included.
struct TermRange {
  OwnedTerm low;
  OwnedTerm high;
};

// Ascending, disjoint ranges of the storage order that hold every term t for which `t comparison
// constant` is true, and the digests of such terms, along with few others. `comparison` is kEqual,
// kLess, kLessOrEqual, kGreater or kGreaterOrEqual, and `constant` a literal.
std::vector<TermRange> RangesSatisfying(Op comparison, Term constant);

}  // namespace hopgraph
