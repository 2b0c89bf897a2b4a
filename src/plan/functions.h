// The IRIs of hopgraph's own functions, for Op::kCall. SPARQL calls them by these IRIs, and DQL
// compiles to them. The planner lets an index serve a filter that calls a search function on the
// object of a pattern, with constants for the other arguments.
#pragma once

#include <string_view>

namespace hopgraph::function {

inline constexpr std::string_view kPrefix = "urn:hopgraph:fn:";

// Text search: (value, query) to a boolean. Full text goes by the language of each argument, and
// by English where there is none.
inline constexpr std::string_view kAnyOfTerms = "urn:hopgraph:fn:anyOfTerms";
inline constexpr std::string_view kAllOfTerms = "urn:hopgraph:fn:allOfTerms";
inline constexpr std::string_view kAnyOfText = "urn:hopgraph:fn:anyOfText";
inline constexpr std::string_view kAllOfText = "urn:hopgraph:fn:allOfText";
inline constexpr std::string_view kNGram = "urn:hopgraph:fn:ngram";
// (value, text, most edits).
inline constexpr std::string_view kFuzzyMatch = "urn:hopgraph:fn:fuzzyMatch";
// (value, pattern in RE2's own syntax). The trigram index also serves REGEX and CONTAINS.
inline constexpr std::string_view kRegexp = "urn:hopgraph:fn:regexp";

// Geo search: (value, geometry) to a boolean; kNear also takes metres.
inline constexpr std::string_view kNear = "urn:hopgraph:fn:near";
inline constexpr std::string_view kWithin = "urn:hopgraph:fn:within";
inline constexpr std::string_view kContains = "urn:hopgraph:fn:contains";
inline constexpr std::string_view kIntersects = "urn:hopgraph:fn:intersects";

// (vector, vector) to a double that is lower for nearer vectors. An hnsw index with that metric
// serves an ascending sort by it that is cut to the first rows.
inline constexpr std::string_view kEuclideanDistance = "urn:hopgraph:fn:euclideanDistance";
inline constexpr std::string_view kCosineDistance = "urn:hopgraph:fn:cosineDistance";
inline constexpr std::string_view kDotDistance = "urn:hopgraph:fn:dotDistance";

// The rest serves the planner and DQL's dialect. SPARQL may not call it.
inline constexpr std::string_view kInternalPrefix = "hopgraph-internal:";

// (value) to a bound term that is the same for all values that SPARQL's `=` finds equal. Numbers
// that are one float share it, so with a second argument it gives a finer key: the same for equal
// values, unless it is unbound for one of them.
inline constexpr std::string_view kEqualityKey = "hopgraph-internal:equalityKey";

// (term, node, node) to whether the term is a node whose id lies between the two, inclusive.
inline constexpr std::string_view kNodeBetween = "hopgraph-internal:nodeBetween";

// (packed facets, key) to the facet's value.
inline constexpr std::string_view kFacet = "hopgraph-internal:facet";
// (value, a ValueType as a kInteger) to the result of Convert, or unbound.
inline constexpr std::string_view kConvert = "hopgraph-internal:convert";
// (a, b) to -1, 0 or 1, once b is converted to the type of a; unbound if it does not convert.
inline constexpr std::string_view kCompare = "hopgraph-internal:compare";
// (value, language or "") to a term that sorts as DQL sorts the value: by that language's
// collation, or else by bytes, and big floats by value.
inline constexpr std::string_view kSortKey = "hopgraph-internal:sortKey";
// (hash, password) to a boolean.
inline constexpr std::string_view kCheckPassword = "hopgraph-internal:checkPassword";
// (node, node) to whether the first comes after the second in uid order.
inline constexpr std::string_view kAfter = "hopgraph-internal:after";
// (operator as a kString, operands...) to one step of DQL's math(). The operators are
// + - * / % u- < <= > >= == != min max floor ceil ln exp sqrt pow logbase cond since dot.
// The result is unbound if an operand is unbound, of the wrong type or outside the operator's
// domain. Overflow, division by zero and vectors of different sizes fail the query.
inline constexpr std::string_view kMath = "hopgraph-internal:math";

}  // namespace hopgraph::function
