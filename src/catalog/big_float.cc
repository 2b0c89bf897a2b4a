#include "catalog/big_float.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <charconv>

#include "base/text.h"

namespace hopgraph {
namespace {

namespace mp = boost::multiprecision;
using Float200 = mp::number<mp::cpp_bin_float<200, mp::digit_base_2>, mp::et_off>;

// No two decimals of up to kSafeDigits share a value, and kEnoughDigits identify any value.
constexpr size_t kSafeDigits = 59;
constexpr size_t kEnoughDigits = 62;

bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

// The number d.ddd * 10^exponent.
struct Scientific {
  static std::optional<Scientific> Parse(std::string_view text) {
    if (text.size() > BigFloat::kLimit) return std::nullopt;
    Scientific number{.negative = TakeSign(text)};
    if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
      std::string_view power = text.substr(mark + 1);
      const bool down = TakeSign(power);
      int16_t size = 0;
      if (!AllDigits(power) ||
          std::from_chars(power.begin(), power.end(), size).ec != std::errc()) {
        return std::nullopt;
      }
      number.exponent = down ? -size : size;
      text = text.substr(0, mark);
    }
    const size_t point = std::min(text.find('.'), text.size());
    std::string& digits = number.digits;
    digits.append(text.substr(0, point)).append(text.substr(std::min(point + 1, text.size())));
    if (digits.empty() || !AllDigits(digits)) return std::nullopt;
    const size_t zeros = digits.find_first_not_of('0');
    if (zeros == std::string::npos) return Scientific();
    digits = digits.substr(zeros, digits.find_last_not_of('0') + 1 - zeros);
    number.exponent += static_cast<int>(point) - static_cast<int>(zeros) - 1;
    if (std::abs(number.exponent) > BigFloat::kLimit) return std::nullopt;
    return number;
  }

  std::string Text() const {
    if (digits.empty()) return "0";
    std::string text = digits;
    const int size = static_cast<int>(digits.size());
    if (exponent < -6 || exponent > std::max(20, size - 1)) {
      if (size > 1) text.insert(1, ".");
      text += fmt::format("e{:+}", exponent);
    } else if (exponent < 0) {
      text.insert(0, "0." + std::string(-exponent - 1, '0'));
    } else if (exponent + 1 < size) {
      text.insert(exponent + 1, ".");
    } else {
      text.append(exponent + 1 - size, '0');
    }
    return negative ? "-" + text : text;
  }

  Float200 Value() const { return Float200(Text().c_str()); }

  bool negative = false;
  std::string digits;  // With no zero at either end, and so empty for zero.
  int exponent = 0;
};

std::optional<Scientific> ShortestDigits(const Float200& value) {
  if (!mp::isfinite(value) || std::abs(value.backend().exponent()) > BigFloat::kLimit * 4) {
    return value == 0 ? std::optional(Scientific()) : std::nullopt;
  }
  for (size_t digits = kSafeDigits;; ++digits) {
    auto number = Scientific::Parse(
        value.str(static_cast<std::streamsize>(digits - 1), std::ios_base::scientific));
    if (!number || digits == kEnoughDigits || number->Value() == value) return number;
  }
}

std::optional<Scientific> ShortestDigits(std::string_view text) {
  std::optional<Scientific> number = Scientific::Parse(text);
  return number && number->digits.size() > kSafeDigits ? ShortestDigits(number->Value()) : number;
}

}  // namespace

struct BigFloat::Bits {
  Float200 value;
};

BigFloat::BigFloat(const Bits& bits) : bits_(std::make_shared<Bits>(bits)) {}
BigFloat::BigFloat(uint64_t value) : BigFloat(Bits{Float200(value)}) {}

std::optional<BigFloat> BigFloat::Parse(std::string_view text) {
  const std::optional<Scientific> number = Scientific::Parse(text);
  if (!number) return std::nullopt;
  return BigFloat(Bits{number->Value()});
}

std::optional<std::string> BigFloat::Normalize(std::string_view text) {
  const std::optional<Scientific> number = ShortestDigits(text);
  return number ? std::optional(number->Text()) : std::nullopt;
}

std::optional<std::string> BigFloat::SortKey(std::string_view text) {
  const std::optional<Scientific> number = ShortestDigits(text);
  if (!number) return std::nullopt;
  if (number->digits.empty()) return "1";
  std::string key = fmt::format("{:05}{}", number->exponent + kLimit, number->digits);
  if (!number->negative) return "2" + key;
  for (char& digit : key) digit = static_cast<char>('9' - digit + '0');
  return "0" + key + "~";  // Of two that begin alike, the longer is the lower.
}

std::optional<std::string> BigFloat::Text() const {
  const std::optional<Scientific> number = ShortestDigits(bits_->value);
  return number ? std::optional(number->Text()) : std::nullopt;
}

BigFloat BigFloat::operator+(const BigFloat& other) const {
  return BigFloat(Bits{bits_->value + other.bits_->value});
}
BigFloat BigFloat::operator-(const BigFloat& other) const { return *this + -other; }
BigFloat BigFloat::operator*(const BigFloat& other) const {
  return BigFloat(Bits{bits_->value * other.bits_->value});
}
BigFloat BigFloat::operator/(const BigFloat& other) const {
  return BigFloat(Bits{bits_->value / other.bits_->value});
}
BigFloat BigFloat::operator-() const { return BigFloat(Bits{-bits_->value}); }
BigFloat BigFloat::Floor() const { return BigFloat(Bits{mp::floor(bits_->value)}); }
BigFloat BigFloat::Ceil() const { return BigFloat(Bits{mp::ceil(bits_->value)}); }
BigFloat BigFloat::Sqrt() const { return BigFloat(Bits{mp::sqrt(bits_->value)}); }

}  // namespace hopgraph
