// The keywords that start a call.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "plan/expression.h"

namespace hopgraph::sparql {

struct BuiltIn {
  static constexpr size_t kAnyNumber = std::numeric_limits<size_t>::max();

  std::string_view name;
  Op op;  // kConstant for NOW.
  size_t fewest_arguments;
  size_t most_arguments;
};

// Keywords are in upper case.
std::span<const BuiltIn> AllBuiltIns();
const BuiltIn* FindBuiltIn(std::string_view keyword);
std::optional<AggregateOp> FindAggregate(std::string_view keyword);

}  // namespace hopgraph::sparql
