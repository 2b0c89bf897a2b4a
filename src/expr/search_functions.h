// The text, geo and vector functions of plan/functions.h, and what indexes can do for them.
#pragma once

#include <optional>

#include "index/token_query.h"
#include "plan/expression.h"

namespace hopgraph {

// A condition on one variable that only values with certain tokens can meet.
struct IndexedCondition {
  Var variable = 0;
  TokenQuery tokens;
  bool tokens_suffice = false;  // Every value with those tokens meets it.
};

// The variable, if `expression` converts one to a string, a geometry or a vector.
std::optional<Var> AsConversion(const Expression& expression);

// Knows the search functions, REGEX, CONTAINS, STRSTARTS and STRENDS with constant queries, and
// disjunctions of these. They may apply to a conversion of the variable.
std::optional<IndexedCondition> AsIndexedCondition(const Expression& condition);

struct DistanceToConstant {
  Var variable = 0;
  Metric metric = Metric::kEuclidean;
  std::vector<float> target;
};

std::optional<DistanceToConstant> AsDistanceToConstant(const Expression& expression);

}  // namespace hopgraph
