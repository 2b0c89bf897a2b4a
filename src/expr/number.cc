#include "expr/number.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "term/literal.h"
#include "term/vocabulary.h"

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace hopgraph::expr {
namespace {

using Uint128 = __uint128_t;

constexpr Int128 kLargest = static_cast<Int128>(~Uint128{0} >> 1);

constexpr auto kPowersOfTen = [] {
  std::array<Int128, 2 * kMaxScale + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

template <class T>
constexpr NumericDatatype Bounded(std::string_view name) {
  return {name, NumberType::kInteger, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

constexpr std::array kDatatypes = {
    NumericDatatype{"decimal", NumberType::kDecimal, -kLargest, kLargest},
    NumericDatatype{"double", NumberType::kDouble, -kLargest, kLargest},
    NumericDatatype{"float", NumberType::kFloat, -kLargest, kLargest},
    NumericDatatype{"integer", NumberType::kInteger, -kLargest, kLargest},
    NumericDatatype{"nonNegativeInteger", NumberType::kInteger, 0, kLargest},
    NumericDatatype{"positiveInteger", NumberType::kInteger, 1, kLargest},
    NumericDatatype{"nonPositiveInteger", NumberType::kInteger, -kLargest, 0},
    NumericDatatype{"negativeInteger", NumberType::kInteger, -kLargest, -1},
    Bounded<int64_t>("long"),
    Bounded<int32_t>("int"),
    Bounded<int16_t>("short"),
    Bounded<int8_t>("byte"),
    Bounded<uint64_t>("unsignedLong"),
    Bounded<uint32_t>("unsignedInt"),
    Bounded<uint16_t>("unsignedShort"),
    Bounded<uint8_t>("unsignedByte"),
};

Uint128 Magnitude(Int128 value) {
  return value < 0 ? -static_cast<Uint128>(value) : static_cast<Uint128>(value);
}

bool FitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

// A decimal text without its sign and spare zeros.
struct Parts {
  explicit Parts(std::string_view text) : negative(text.starts_with('-')) {
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    has_digits = !text.empty() && text != ".";
    const size_t point = text.find('.');
    whole = text.substr(0, point);
    whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
    if (point != std::string_view::npos) fraction = text.substr(point + 1);
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  }
  int sign() const {
    if (whole.empty() && fraction.empty()) return 0;
    return negative ? -1 : 1;
  }

  bool negative;
  bool has_digits;
  std::string_view whole;
  std::string_view fraction;
};

std::optional<Number> ParseFloating(std::string_view text, NumberType type) {
  const bool named = text == "INF" || text == "+INF" || text == "-INF" || text == "NaN";
  const auto is_numeric = [](char c) {
    return absl::ascii_isdigit(c) || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
  };
  if (!named && !std::ranges::all_of(text, is_numeric)) return std::nullopt;
  if (type == NumberType::kFloat) {
    float value = 0;
    if (!absl::SimpleAtof({text.data(), text.size()}, &value)) return std::nullopt;
    return Number::Floating(type, value);
  }
  double value = 0;
  if (!absl::SimpleAtod({text.data(), text.size()}, &value)) return std::nullopt;
  return Number::Floating(type, value);
}

// `text` must be a valid number.
double ReadDouble(std::string_view text) {
  return ParseFloating(text, NumberType::kDouble).value_or(Number{}).approximate;
}

// a * b / divisor, towards zero, through a 256-bit product where that is needed.
std::optional<Int128> MultiplyDivide(Int128 a, Int128 b, Int128 divisor) {
  const Uint128 x = Magnitude(a);
  const Uint128 y = Magnitude(b);
  const Uint128 d = Magnitude(divisor);
  Uint128 quotient = 0;
  if (Uint128 product = 0; !__builtin_mul_overflow(x, y, &product)) {
    quotient = product / d;
  } else {
    // Long multiplication of x / d and x % d by the bits of y, reducing modulo d at each step.
    Uint128 remainder = 0;
    const Uint128 rest = x % d;
    const auto add = [&](Uint128 amount) {
      remainder += amount;
      if (remainder >= d) {
        remainder -= d;
        ++quotient;
      }
    };
    for (int bit = 127; bit >= 0; --bit) {
      quotient *= 2;
      add(remainder);
      if (((y >> bit) & 1) != 0) add(rest);
    }
    if (__builtin_mul_overflow(x / d, y, &product) ||
        __builtin_add_overflow(quotient, product, &quotient)) {
      return std::nullopt;
    }
  }
  if (quotient > static_cast<Uint128>(kLargest)) return std::nullopt;
  const bool negative = ((a < 0) != (b < 0)) != (divisor < 0);
  return negative ? -static_cast<Int128>(quotient) : static_cast<Int128>(quotient);
}

// Brings both to the larger of their scales. False on overflow.
bool Align(const Number& a, const Number& b, Int128& x, Int128& y) {
  x = a.units;
  y = b.units;
  if (a.scale == b.scale) return true;
  if (a.scale < b.scale) return !__builtin_mul_overflow(x, kPowersOfTen[b.scale - a.scale], &x);
  return !__builtin_mul_overflow(y, kPowersOfTen[a.scale - b.scale], &y);
}

std::optional<Number> CalculateExact(Op op, const Number& a, const Number& b, NumberType type) {
  std::optional<Int128> units;
  int scale = std::max(a.scale, b.scale);
  if (op == Op::kDivide) {
    if (b.units == 0) return std::nullopt;
    type = NumberType::kDecimal;
    scale = kMaxScale;
    units = MultiplyDivide(a.units, kPowersOfTen[kMaxScale - a.scale + b.scale], b.units);
  } else if (op == Op::kMultiply) {
    scale = std::min(a.scale + b.scale, kMaxScale);
    units = MultiplyDivide(a.units, b.units, kPowersOfTen[a.scale + b.scale - scale]);
  } else if (Int128 x = 0, y = 0; Align(a, b, x, y)) {
    if (!__builtin_add_overflow(x, op == Op::kAdd ? y : -y, &x) && x >= -kLargest) units = x;
  }
  if (!units) return std::nullopt;
  return Number{.units = *units, .type = type, .scale = static_cast<uint8_t>(scale)};
}

double CalculateFloating(Op op, double value) {
  switch (op) {
    case Op::kNegate:
      return -value;
    case Op::kAbs:
      return std::abs(value);
    case Op::kCeil:
      return std::ceil(value);
    case Op::kFloor:
      return std::floor(value);
    case Op::kRound: {  // Halves go up.
      const double below = std::floor(value);
      return std::copysign(value - below >= 0.5 ? below + 1 : below, value);
    }
    default:
      return value;
  }
}

// The double that has the same shortest digits as a float.
double Respell(double value) {
  if (!std::isfinite(value)) return value;
  LexicalBuffer buffer;
  return ReadDouble(
      {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(value)).ptr});
}

std::optional<int64_t> Millionths(const Number& number) {
  Int128 units = number.units;
  if (number.scale > kMillionthsScale) {
    const Int128 divisor = kPowersOfTen[number.scale - kMillionthsScale];
    units /= divisor;
    if (units * divisor != number.units) return std::nullopt;
  } else if (FitsInt64(units)) {
    units *= kPowersOfTen[kMillionthsScale - number.scale];
  }
  if (!FitsInt64(units)) return std::nullopt;
  return static_cast<int64_t>(units);
}

}  // namespace

const NumericDatatype* FindNumericDatatype(std::string_view name) {
  const auto* found = std::ranges::find(kDatatypes, name, &NumericDatatype::name);
  return found == kDatatypes.end() ? nullptr : found;
}

std::optional<Number> ParseNumber(std::string_view text, NumberType type) {
  if (type >= NumberType::kFloat) return ParseFloating(text, type);
  const Parts parts(text);
  if (!parts.has_digits || !AllDigits(parts.whole) || !AllDigits(parts.fraction) ||
      (type == NumberType::kInteger && text.find('.') != std::string_view::npos)) {
    return std::nullopt;
  }
  const std::string_view kept = parts.fraction.substr(0, kMaxScale);
  Number number{.type = type, .scale = static_cast<uint8_t>(kept.size())};
  if (kept.size() < parts.fraction.size()) number.fit = Fit::kTruncated;
  constexpr size_t kMaxDigits = 38;
  if (parts.whole.size() + kept.size() > kMaxDigits) {
    number.fit = Fit::kTooLarge;
    number.units = kLargest;
  } else {
    for (const char digit : parts.whole) number.units = number.units * 10 + (digit - '0');
    for (const char digit : kept) number.units = number.units * 10 + (digit - '0');
  }
  if (parts.negative) number.units = -number.units;
  if (number.fit != Fit::kWhole) number.approximate = ReadDouble(text);
  return number;
}

Term ToTerm(const std::optional<Number>& number, TextArena& arena) {
  if (!number || number->fit == Fit::kTooLarge) return {};
  if (number->type == NumberType::kDouble) return Term::Double(number->approximate);
  if (number->type == NumberType::kFloat) {
    LexicalBuffer buffer;
    return arena.Make(Kind::kTyped, Lexical(Term::Double(Respell(number->approximate)), buffer),
                      xsd::kFloat);
  }
  const bool integer = number->type == NumberType::kInteger;
  if (integer) {
    if (FitsInt64(number->units)) return Term::Integer(static_cast<int64_t>(number->units));
  } else if (const auto millionths = Millionths(*number)) {
    return Term::Signed(Kind::kDecimal, *millionths);
  }
  DigitsBuffer buffer;
  return arena.Make(Kind::kTyped, Digits(*number, buffer), integer ? xsd::kInteger : xsd::kDecimal);
}

double ToDouble(const Number& number) {
  if (number.floating() || number.fit != Fit::kWhole) return number.approximate;
  if (Magnitude(number.units) >> std::numeric_limits<double>::digits == 0) {
    return static_cast<double>(static_cast<int64_t>(number.units)) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[number.scale]));
  }
  if (number.scale == 0) return static_cast<double>(number.units);
  DigitsBuffer buffer;
  return ReadDouble(Digits(number, buffer));
}

std::optional<Number> Convert(const Number& number, NumberType type) {
  if (type >= NumberType::kFloat) return Number::Floating(type, ToDouble(number));
  std::optional<Number> exact = number;
  if (number.floating()) {
    if (!std::isfinite(number.approximate)) return std::nullopt;
    const bool respell = number.type == NumberType::kFloat && type == NumberType::kDecimal;
    const double value = respell ? Respell(number.approximate) : number.approximate;
    DigitsBuffer buffer;
    exact = ParseNumber(Digits(Number::Floating(NumberType::kDouble, value), buffer),
                        NumberType::kDecimal);
  }
  if (!exact || exact->fit == Fit::kTooLarge) return std::nullopt;
  if (type == NumberType::kDecimal) return Number::Decimal(exact->units, exact->scale);
  return Number::Integer(exact->units / kPowersOfTen[exact->scale]);
}

std::optional<Number> Calculate(Op op, const Number& a, const Number& b) {
  const NumberType type = std::max(a.type, b.type);
  if (type < NumberType::kFloat) {
    if (a.fit == Fit::kTooLarge || b.fit == Fit::kTooLarge) return std::nullopt;
    return CalculateExact(op, a, b, type);
  }
  // A double has enough digits that rounding its result gives that of float arithmetic.
  const double x = Number::Floating(type, ToDouble(a)).approximate;
  const double y = Number::Floating(type, ToDouble(b)).approximate;
  if (op == Op::kAdd) return Number::Floating(type, x + y);
  if (op == Op::kSubtract) return Number::Floating(type, x - y);
  return Number::Floating(type, op == Op::kMultiply ? x * y : x / y);
}

std::optional<Number> Calculate(Op op, const Number& number) {
  if (number.floating()) {
    return Number::Floating(number.type, CalculateFloating(op, number.approximate));
  }
  if (number.fit == Fit::kTooLarge) return std::nullopt;
  Number result{.units = number.units, .type = number.type, .scale = number.scale};
  if (op == Op::kNegate || (op == Op::kAbs && number.units < 0)) result.units = -number.units;
  if (op != Op::kRound && op != Op::kCeil && op != Op::kFloor) return result;

  // Doubled, with 1 for whatever was cut off, which may still decide the direction.
  const Int128 one = kPowersOfTen[number.scale];
  Int128 rest = 2 * (number.units % one);
  if (number.fit == Fit::kTruncated) rest += std::signbit(number.approximate) ? -1 : 1;
  result.units /= one;
  result.scale = 0;
  if (rest < 0) {
    --result.units;
    rest += 2 * one;
  }
  if ((op == Op::kCeil && rest > 0) || (op == Op::kRound && rest >= one)) ++result.units;
  return result;
}

std::string_view Digits(const Number& number, DigitsBuffer& buffer) {
  char* out = buffer.data();
  if (number.floating()) {
    return {out,
            std::to_chars(out, buffer.end(), number.approximate, std::chars_format::fixed).ptr};
  }
  if (number.units < 0) *out++ = '-';
  const auto one = static_cast<uint64_t>(kPowersOfTen[number.scale]);
  const Uint128 whole = Magnitude(number.units) / one;
  out = whole >> 64 == 0 ? std::to_chars(out, buffer.end(), static_cast<uint64_t>(whole)).ptr
                         : fmt::format_to(out, "{}", whole);
  if (const auto fraction = static_cast<uint64_t>(Magnitude(number.units) - whole * one)) {
    // A leading 1 keeps the fraction's zeros, and then gives its place to the point.
    char* const point = out;
    out = std::to_chars(point, buffer.end(), one + fraction).ptr;
    *point = '.';
    while (out[-1] == '0') --out;
  }
  return {buffer.data(), out};
}

std::strong_ordering CompareDigits(std::string_view a, std::string_view b) {
  const Parts x(a);
  const Parts y(b);
  if (x.sign() != y.sign()) return x.sign() <=> y.sign();
  auto order = x.whole.size() <=> y.whole.size();
  if (order == 0) order = x.whole <=> y.whole;
  if (order == 0) order = x.fraction <=> y.fraction;
  return x.negative ? 0 <=> order : order;
}

std::optional<std::strong_ordering> CompareUnits(const Number& a, const Number& b) {
  Int128 x = 0;
  Int128 y = 0;
  if (a.fit != Fit::kWhole || b.fit != Fit::kWhole || !Align(a, b, x, y)) return std::nullopt;
  return x <=> y;
}

}  // namespace hopgraph::expr
