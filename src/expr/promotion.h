// Numeric promotion of whole typed columns, for the loops that need both sides of one kind.
#pragma once

#include <algorithm>
#include <optional>

#include "expr/node.h"

namespace hopgraph::expr {

inline constexpr int64_t kMillion = 1'000'000;

// kInteger, kDecimal or kDouble; kUnbound unless both operands are typed as numbers.
inline Kind CommonNumberKind(const Operand& a, const Operand& b) {
  if (!IsNumberKind(a.kind()) || !IsNumberKind(b.kind())) return Kind::kUnbound;
  const Kind wider = std::max(a.kind(), b.kind());
  return IsIntegerKind(wider) ? Kind::kInteger : wider;
}

// The payloads that the same numbers have in `kind`, or nothing if one has none.
inline std::optional<Operand> Promote(const Operand& numbers, Kind kind) {
  const Kind from = numbers.kind();
  if (from == kind || kind == Kind::kInteger) return numbers;
  const std::span<const uint64_t> in = numbers.column().payloads();
  Buffer<uint64_t> out(in.size());
  bool lost = false;
  if (kind == Kind::kDecimal) {
    std::ranges::transform(in, out.begin(), [&](uint64_t payload) {
      int64_t value = Term{from, payload}.signed_value();
      lost |= __builtin_mul_overflow(value, kMillion, &value);
      return Term::Signed(kind, value).payload;
    });
  } else {
    // Dividing rounds correctly only if the dividend is exact.
    constexpr int64_t kExact = int64_t{1} << 53;
    const bool scaled = from == Kind::kDecimal;
    std::ranges::transform(in, out.begin(), [&](uint64_t payload) {
      const int64_t value = Term{from, payload}.signed_value();
      lost |= scaled && (value > kExact || value < -kExact);
      return Term::Double(static_cast<double>(value) / (scaled ? kMillion : 1)).payload;
    });
  }
  if (lost) return std::nullopt;
  return numbers.With(Column(kind, std::move(out)));
}

}  // namespace hopgraph::expr
