// What terms mean to DQL's comparisons and to its math().
#pragma once

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/status.h"
#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph::expr {

// Converts `b` to the type of `a`, except that numbers of any type compare by their exact values.
// Unordered if it does not convert.
std::partial_ordering CompareDqlValues(Term a, Term b, TextArena& arena);

enum class MathOp : uint8_t {
  // Of two numbers.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kPower,
  kLogBase,
  kDot,
  // Of two values that have an order.
  kMin,
  kMax,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kEqual,
  kNotEqual,
  // Of one value.
  kNegate,
  kFloor,
  kCeil,
  kLn,
  kExp,
  kSqrt,
  kSince,
  // Of three.
  kCond,
};

// By the name that plan/functions.h gives it. Empty also for the wrong number of operands.
std::optional<MathOp> FindMathOp(std::string_view name, size_t operands);

// One step of function::kMath, on bound operands. The result's text is an operand's or lies in
// `arena`.
StatusOr<Term> ApplyMath(MathOp op, std::span<const Term> operands, TextArena& arena);

// The steps that have fast paths. Each returns false if `op` has no result of this type for these
// operands, and ApplyMath then has the answer or the error. A unary `op` ignores `b`.

inline bool IntegerStep(MathOp op, int64_t a, int64_t b, int64_t& result) {
  switch (op) {
    case MathOp::kAdd:
      return !__builtin_add_overflow(a, b, &result);
    case MathOp::kSubtract:
      return !__builtin_sub_overflow(a, b, &result);
    case MathOp::kMultiply:
      return !__builtin_mul_overflow(a, b, &result);
    case MathOp::kNegate:
      return !__builtin_sub_overflow(0, a, &result);
    case MathOp::kDivide:
      if (b == -1) return !__builtin_sub_overflow(0, a, &result);
      if (b != 0) result = a / b;
      return b != 0;
    case MathOp::kRemainder:
      if (b != 0) result = b == -1 ? 0 : a % b;
      return b != 0;
    case MathOp::kMin:
      result = std::min(a, b);
      return true;
    case MathOp::kMax:
      result = std::max(a, b);
      return true;
    case MathOp::kFloor:
    case MathOp::kCeil:
      result = a;
      return true;
    default:
      return false;
  }
}

inline bool DoubleStep(MathOp op, double a, double b, double& result) {
  const auto give = [&result](double value, bool defined = true) {
    result = value;
    return defined;
  };
  switch (op) {
    case MathOp::kAdd:
      return give(a + b);
    case MathOp::kSubtract:
      return give(a - b);
    case MathOp::kMultiply:
      return give(a * b);
    case MathOp::kDivide:
      return give(a / b, b != 0);
    case MathOp::kRemainder:
      return give(std::fmod(a, b), b != 0);
    case MathOp::kPower:
      return give(std::pow(a, b), a >= 0 || b == std::floor(b));
    case MathOp::kLogBase:
      return give(std::log(a) / std::log(b), a >= 0 && b >= 0 && b != 1);
    case MathOp::kMin:
      return give(std::min(a, b));
    case MathOp::kMax:
      return give(std::max(a, b));
    case MathOp::kNegate:
      return give(-a);
    case MathOp::kFloor:
      return give(std::floor(a));
    case MathOp::kCeil:
      return give(std::ceil(a));
    case MathOp::kLn:
      return give(std::log(a), a >= 0);
    case MathOp::kExp:
      return give(std::exp(a));
    case MathOp::kSqrt:
      return give(std::sqrt(a), a >= 0);
    default:
      return false;
  }
}

constexpr bool IsComparison(MathOp op) { return op >= MathOp::kLess && op <= MathOp::kNotEqual; }
// Whether integers give a double.
constexpr bool IsReal(MathOp op) {
  return op == MathOp::kPower || op == MathOp::kLogBase ||
         (op >= MathOp::kLn && op <= MathOp::kSqrt);
}

// `op` must be a comparison.
constexpr bool Holds(MathOp op, std::partial_ordering order) {
  switch (op) {
    case MathOp::kLess:
      return order < 0;
    case MathOp::kLessOrEqual:
      return order <= 0;
    case MathOp::kGreater:
      return order > 0;
    case MathOp::kGreaterOrEqual:
      return order >= 0;
    default:
      return (order == 0) == (op == MathOp::kEqual);
  }
}

}  // namespace hopgraph::expr
