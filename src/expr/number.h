// The numbers of XML Schema and XPath's arithmetic on them.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "plan/expression.h"
#include "term/temporal.h"
#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph::expr {

inline constexpr int kMaxScale = 18;
inline constexpr int kMillionthsScale = 6;

// In the order of promotion.
enum class NumberType : uint8_t { kInteger, kDecimal, kFloat, kDouble };

// How much of a written integer or decimal a Number holds.
enum class Fit : uint8_t { kWhole, kTruncated, kTooLarge };

struct Number {
  Int128 units = 0;        // An integer or decimal is units / 10^scale.
  double approximate = 0;  // A float or double, or the nearest double to what does not fit whole.
  NumberType type = NumberType::kInteger;
  uint8_t scale = 0;
  Fit fit = Fit::kWhole;

  static Number Integer(Int128 value) { return {.units = value}; }
  static Number Decimal(Int128 units, int scale) {
    return {.units = units, .type = NumberType::kDecimal, .scale = static_cast<uint8_t>(scale)};
  }
  static Number Floating(NumberType type, double value) {
    return {.approximate = type == NumberType::kFloat ? static_cast<float>(value) : value,
            .type = type};
  }
  bool floating() const { return type >= NumberType::kFloat; }
};

// A numeric datatype. The bounds are those of the types derived from xsd:integer.
struct NumericDatatype {
  std::string_view name;  // Within XML Schema's namespace.
  NumberType type;
  Int128 min;
  Int128 max;
};

// Null if `name` is not that of a numeric datatype.
const NumericDatatype* FindNumericDatatype(std::string_view name);

constexpr bool IsIntegerKind(Kind kind) { return kind >= Kind::kInteger && kind <= Kind::kInt; }
constexpr bool IsNumberKind(Kind kind) { return kind >= Kind::kInteger && kind <= Kind::kDouble; }

// The kind of `term` must satisfy IsNumberKind.
inline Number NumberOf(Term term) {
  if (term.kind == Kind::kDouble) return Number::Floating(NumberType::kDouble, term.double_value());
  if (term.kind == Kind::kDecimal) return Number::Decimal(term.signed_value(), kMillionthsScale);
  return Number::Integer(term.signed_value());
}

std::optional<Number> ParseNumber(std::string_view text, NumberType type);
// The canonical literal, or unbound if the number is missing or too large.
Term ToTerm(const std::optional<Number>& number, TextArena& arena);

// Correctly rounded.
double ToDouble(const Number& number);
// As XPath casts: towards zero, and with no integer or decimal for NaN and the infinities.
std::optional<Number> Convert(const Number& number, NumberType type);

// `op` is kAdd, kSubtract, kMultiply or kDivide. Integers and decimals give nothing on overflow or
// division by zero, and lose the digits past kMaxScale.
std::optional<Number> Calculate(Op op, const Number& a, const Number& b);
// `op` is kNegate, kUnaryPlus, kAbs, kRound, kCeil or kFloor.
std::optional<Number> Calculate(Op op, const Number& number);

// Holds any finite double without an exponent.
using DigitsBuffer = std::array<char, 352>;
// A finite number in decimal notation; for a float or double, the shortest that identifies it.
std::string_view Digits(const Number& number, DigitsBuffer& buffer);
// Compares two valid xsd:decimal texts of any length.
std::strong_ordering CompareDigits(std::string_view a, std::string_view b);
// Compares integers and decimals by their units. Gives nothing if those cannot decide.
std::optional<std::strong_ordering> CompareUnits(const Number& a, const Number& b);

}  // namespace hopgraph::expr
