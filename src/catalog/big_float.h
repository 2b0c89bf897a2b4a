// Dgraph's bigfloat: binary floating point with 200 bits of precision.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hopgraph {

// Immutable and cheap to copy.
class BigFloat {
 public:
  // The greatest decimal exponent, up or down, and the most characters that a text may have.
  static constexpr int kLimit = 9999;

  explicit BigFloat(uint64_t value);

  // Reads decimal notation, with or without an exponent. Empty for anything else, or past kLimit.
  static std::optional<BigFloat> Parse(std::string_view text);
  // The same as Parse and then Text, and much faster.
  static std::optional<std::string> Normalize(std::string_view text);
  // Bytes that sort as the numbers do. Empty if Parse would fail.
  static std::optional<std::string> SortKey(std::string_view text);

  // A JSON number with the fewest digits that identify the value. Empty if the value is not finite
  // or lies past kLimit.
  std::optional<std::string> Text() const;

  BigFloat operator+(const BigFloat& other) const;
  BigFloat operator-(const BigFloat& other) const;
  BigFloat operator*(const BigFloat& other) const;
  BigFloat operator/(const BigFloat& other) const;
  BigFloat operator-() const;
  BigFloat Floor() const;
  BigFloat Ceil() const;
  BigFloat Sqrt() const;

 private:
  struct Bits;
  explicit BigFloat(const Bits& bits);

  std::shared_ptr<const Bits> bits_;
};

}  // namespace hopgraph
