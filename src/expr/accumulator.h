#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/status.h"
#include "expr/evaluator.h"
#include "plan/expression.h"
#include "term/column.h"

namespace hopgraph {

// The state of one aggregate for many groups, which are numbered from 0. It copies the text that it
// keeps. DISTINCT is the caller's job. COUNT and SAMPLE skip unbound values, which make any other
// aggregate unbound. Not thread-safe.
class Accumulator {
 public:
  // Both arguments must outlive the accumulator.
  static std::unique_ptr<Accumulator> Make(const Aggregate& aggregate,
                                           const EvaluationContext& context);
  virtual ~Accumulator() = default;

  // Adds empty groups until there are `groups`.
  virtual void Resize(size_t groups) = 0;
  // Adds values[i], weights[i] times, to groups[i]. `values` is null when rows are counted, and
  // `weights` is empty if all are 1. Fails if a count passes 2^63.
  virtual Status Add(std::span<const uint32_t> groups, const Column* values,
                     std::span<const uint64_t> weights) = 0;
  // Adds group i of `other`, which was made for the same aggregate, to groups[i].
  virtual Status Merge(const Accumulator& other, std::span<const uint32_t> groups) = 0;
  // The results of groups [begin, end), in a column that keeps its text alive.
  virtual StatusOr<Column> Results(size_t begin, size_t end) const = 0;
  // In constant time.
  virtual size_t bytes() const = 0;
};

}  // namespace hopgraph
