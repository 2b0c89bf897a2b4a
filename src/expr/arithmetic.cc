// The arithmetic operators and the functions on numbers.
#include <absl/random/random.h>

#include "expr/function.h"
#include "expr/promotion.h"

namespace hopgraph::expr {
namespace {

Duration Negate(Duration duration) {
  return {-duration.attoseconds, -duration.months, duration.type};
}

Term Binary(Op op, const Value& a, const Value& b, TextArena& arena) {
  if (a.number() != nullptr && b.number() != nullptr) {
    return ToTerm(Calculate(op, *a.number(), *b.number()), arena);
  }
  if (op != Op::kAdd && op != Op::kSubtract) return {};
  if (b.duration() != nullptr) {
    const Duration step = op == Op::kAdd ? *b.duration() : Negate(*b.duration());
    if (a.moment() != nullptr) return ToTerm(Add(*a.moment(), step), arena);
    if (a.duration() != nullptr) return ToTerm(Add(*a.duration(), step), arena);
  } else if (b.moment() != nullptr) {
    if (op == Op::kAdd && a.duration() != nullptr) return Binary(op, b, a, arena);
    if (op == Op::kSubtract && a.moment() != nullptr) {
      return ToTerm(Subtract(*a.moment(), *b.moment()), arena);
    }
  }
  return {};
}

// `combine` maps two payloads to a third and sets its flag if the result has none in `kind`.
template <class Combine>
std::optional<Operand> CombinePayloads(const Operand& a, const Operand& b, size_t rows, Kind kind,
                                       Combine combine) {
  const uint64_t* left = a.column().payloads().data();
  const uint64_t* right = b.column().payloads().data();
  const size_t left_mask = a.mask();
  const size_t right_mask = b.mask();
  Buffer<uint64_t> results(rows);
  uint64_t* out = results.data();
  bool lost = false;
  for (size_t i = 0; i < rows; ++i) {
    out[i] = combine(Term{kind, left[i & left_mask]}, Term{kind, right[i & right_mask]}, lost);
  }
  if (lost) return std::nullopt;
  return Operand(Column(kind, std::move(results)));
}

template <Op kOp>
uint64_t CombineDoubles(Term a, Term b) {
  const double x = a.double_value();
  const double y = b.double_value();
  if constexpr (kOp == Op::kAdd) return Term::Double(x + y).payload;
  if constexpr (kOp == Op::kSubtract) return Term::Double(x - y).payload;
  return Term::Double(kOp == Op::kMultiply ? x * y : x / y).payload;
}

template <Op kOp>
uint64_t CombineSigned(Term a, Term b, bool& lost) {
  const int64_t x = a.signed_value();
  const int64_t y = b.signed_value();
  int64_t result = 0;
  if constexpr (kOp == Op::kAdd) lost |= __builtin_add_overflow(x, y, &result);
  if constexpr (kOp == Op::kSubtract) lost |= __builtin_sub_overflow(x, y, &result);
  if constexpr (kOp == Op::kMultiply) lost |= __builtin_mul_overflow(x, y, &result);
  return Term::Integer(result).payload;
}

// Gives nothing unless the operands are typed and every result has their common kind.
template <Op kOp>
std::optional<Operand> BinaryQuickly(const Operand& a, const Operand& b, size_t rows) {
  const Kind kind = CommonNumberKind(a, b);
  if (kind == Kind::kUnbound || (kOp == Op::kDivide && kind != Kind::kDouble)) return std::nullopt;
  const auto exact = [](Term x, Term y, bool& lost) { return CombineSigned<kOp>(x, y, lost); };
  if (kOp == Op::kMultiply && kind == Kind::kDecimal) {
    if (a.kind() != b.kind()) return CombinePayloads(a, b, rows, kind, exact);
    return CombinePayloads(a, b, rows, kind, [&](Term x, Term y, bool& lost) {
      const int64_t product = Term{kind, exact(x, y, lost)}.signed_value();
      lost |= product % kMillion != 0;
      return Term::Signed(kind, product / kMillion).payload;
    });
  }
  const auto left = Promote(a, kind);
  const auto right = Promote(b, kind);
  if (!left || !right) return std::nullopt;
  if (kind != Kind::kDouble) return CombinePayloads(*left, *right, rows, kind, exact);
  return CombinePayloads(*left, *right, rows, kind,
                         [](Term x, Term y, bool& /*lost*/) { return CombineDoubles<kOp>(x, y); });
}

template <Op kOp>
StatusOr<Operand> BinaryKernel(const Call& call) {
  if (auto result = BinaryQuickly<kOp>(call.arguments[0], call.arguments[1], call.size)) {
    return *std::move(result);
  }
  return MapRows(call, [](Row row, Workspace& work) {
    return Binary(kOp, Value(row[0]), Value(row[1]), work.arena);
  });
}

Term Unary(Op op, const Value& value, TextArena& arena) {
  if (value.number() != nullptr) return ToTerm(Calculate(op, *value.number()), arena);
  if (value.duration() != nullptr && op == Op::kNegate) {
    return ToTerm(Negate(*value.duration()), arena);
  }
  return {};
}

StatusOr<Operand> Random(const Call& call) {
  thread_local absl::InsecureBitGen generator;
  Buffer<uint64_t> payloads(call.size);
  for (uint64_t& payload : payloads) {
    payload = Term::Double(absl::Uniform(generator, 0.0, 1.0)).payload;
  }
  return Operand(Column(Kind::kDouble, std::move(payloads)));
}

}  // namespace

Kernel ArithmeticKernel(Op op) {
  switch (op) {
    case Op::kAdd:
      return BinaryKernel<Op::kAdd>;
    case Op::kSubtract:
      return BinaryKernel<Op::kSubtract>;
    case Op::kMultiply:
      return BinaryKernel<Op::kMultiply>;
    case Op::kDivide:
      return BinaryKernel<Op::kDivide>;
    case Op::kRand:
      return Random;
    case Op::kNegate:
    case Op::kUnaryPlus:
    case Op::kAbs:
    case Op::kRound:
    case Op::kCeil:
    case Op::kFloor:
      return [op](const Call& call) {
        return MapRows(
            call, [op](Row row, Workspace& work) { return Unary(op, Value(row[0]), work.arena); });
      };
    default:
      return {};
  }
}

}  // namespace hopgraph::expr
