#pragma once

#include <cstddef>
#include <string_view>

#include "plan/expression.h"

namespace hopgraph::expr {

// How an operator is written, and how many arguments it takes.
struct Signature {
  Op op;
  std::string_view name;
  size_t min_arguments;
  size_t max_arguments;
};

const Signature& SignatureOf(Op op);

}  // namespace hopgraph::expr
