// The part of a SUM or AVG that a Number cannot hold: big floats, or vectors.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catalog/big_float.h"
#include "expr/number.h"

namespace hopgraph::expr {

class WideSum {
 public:
  static bool Takes(Term value);

  // `value` must be one that Takes.
  void Add(Term value, uint64_t weight);
  void Add(const WideSum& other);
  // The sum with `rest`, which the others of the `count` values add up to, or else their mean.
  // Unbound if vectors differ in size or are mixed with numbers.
  Term Result(const Number& rest, uint64_t count, bool mean, TextArena& arena) const;
  size_t bytes() const {
    return sizeof(WideSum) + kBigFloatBytes + vector_.size() * sizeof(double);
  }

 private:
  static constexpr size_t kBigFloatBytes = 80;

  std::optional<BigFloat> big_;
  std::vector<double> vector_;
  uint64_t vectors_ = 0;
  bool failed_ = false;
};

}  // namespace hopgraph::expr
