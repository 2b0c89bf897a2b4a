#include "expr/dql_values.h"

#include <array>
#include <chrono>
#include <vector>

#include "catalog/big_float.h"
#include "catalog/conversion.h"
#include "index/vector.h"
#include "term/literal.h"

namespace hopgraph::expr {
namespace {

// In the order of MathOp.
constexpr auto kMathNames = std::to_array<std::string_view>(
    {"+", "-",  "*",  "/",  "%",  "pow",   "logbase", "dot", "min", "max",  "<",     "<=",
     ">", ">=", "==", "!=", "u-", "floor", "ceil",    "ln",  "exp", "sqrt", "since", "cond"});

std::string_view MathName(MathOp op) {
  return op == MathOp::kNegate ? "-" : kMathNames[static_cast<size_t>(op)];
}

bool IsNumberType(ValueType type) {
  return type == ValueType::kInt || type == ValueType::kFloat || type == ValueType::kBigFloat;
}

// Unbound if it does not convert.
Term As(Term value, ValueType type, TextArena& arena) {
  return hopgraph::Convert(value, type, arena).value_or(Term{});
}

// Exact for a kInteger and for a kDouble.
long double RealOf(Term number) {
  if (number.kind == Kind::kInteger) return static_cast<long double>(number.signed_value());
  return number.double_value();
}

Status DivisionByZero() { return InvalidArgument("math: division by zero"); }

StatusOr<Term> NumberMath(MathOp op, std::span<const Term> operands, TextArena& arena) {
  const Term a = As(operands.front(), TypeOf(operands.front()), arena);
  const Term b = As(operands.back(), TypeOf(operands.back()), arena);
  if (!a.bound() || !b.bound()) return Term{};
  if ((op == MathOp::kDivide || op == MathOp::kRemainder) && RealOf(b) == 0) {
    return DivisionByZero();
  }
  if (a.kind == Kind::kInteger && b.kind == Kind::kInteger && !IsReal(op)) {
    int64_t result = 0;
    if (IntegerStep(op, a.signed_value(), b.signed_value(), result)) return Term::Integer(result);
    return InvalidArgument("math: integer overflow in {}", MathName(op));
  }
  double result = 0;
  if (DoubleStep(op, static_cast<double>(RealOf(a)), static_cast<double>(RealOf(b)), result)) {
    return Term::Double(result);
  }
  return Term{};
}

StatusOr<Term> BigFloatMath(MathOp op, std::span<const Term> operands, TextArena& arena) {
  LexicalBuffer buffer;
  const std::optional<BigFloat> a = BigFloat::Parse(Lexical(operands.front(), buffer));
  const std::optional<BigFloat> b = BigFloat::Parse(Lexical(operands.back(), buffer));
  if (!a || !b) return Term{};
  if (op == MathOp::kDivide && b->Text() == "0") return DivisionByZero();
  std::optional<BigFloat> result;
  if (op == MathOp::kAdd) result = *a + *b;
  if (op == MathOp::kSubtract) result = *a - *b;
  if (op == MathOp::kMultiply) result = *a * *b;
  if (op == MathOp::kDivide) result = *a / *b;
  if (op == MathOp::kNegate) result = -*a;
  if (op == MathOp::kFloor) result = a->Floor();
  if (op == MathOp::kCeil) result = a->Ceil();
  if (op == MathOp::kSqrt) result = a->Sqrt();
  if (!result) return Term{};
  const std::optional<std::string> text = result->Text();
  if (!text) return Term{};
  return arena.Make(Kind::kTyped, *text, datatype::kBigFloat);
}

StatusOr<Term> VectorTerm(MathOp op, std::span<const float> vector, TextArena& arena) {
  if (!std::ranges::all_of(vector, [](float x) { return std::isfinite(x); })) {
    return InvalidArgument("math: {} overflows a vector", MathName(op));
  }
  return arena.Make(Kind::kTyped, FormatVector(vector), datatype::kVector);
}

StatusOr<Term> VectorMath(MathOp op, std::span<const Term> operands, TextArena& arena) {
  Term a = operands.front();
  Term b = op == MathOp::kNegate ? Term::Integer(-1) : operands.back();
  if (op == MathOp::kMultiply && IsNumberType(TypeOf(a))) std::swap(a, b);
  thread_local std::vector<float> x;
  thread_local std::vector<float> y;
  if (!ReadVector(a, x)) return Term{};
  if (op == MathOp::kMultiply || op == MathOp::kDivide || op == MathOp::kNegate) {
    const Term scalar = IsNumberType(TypeOf(b)) ? As(b, ValueType::kFloat, arena) : Term{};
    if (!scalar.bound()) return Term{};
    const auto factor = static_cast<float>(scalar.double_value());
    if (op == MathOp::kDivide && factor == 0) return DivisionByZero();
    for (float& part : x) part = op == MathOp::kDivide ? part / factor : part * factor;
    return VectorTerm(op, x, arena);
  }
  if ((op != MathOp::kAdd && op != MathOp::kSubtract && op != MathOp::kDot) || !ReadVector(b, y)) {
    return Term{};
  }
  if (x.size() != y.size()) {
    return InvalidArgument("math: {} cannot take vectors of sizes {} and {}", MathName(op),
                           x.size(), y.size());
  }
  if (op == MathOp::kDot) return Term::Double(0 - Distance(Metric::kDotProduct, x, y));
  for (size_t i = 0; i < x.size(); ++i) x[i] += op == MathOp::kAdd ? y[i] : -y[i];
  return VectorTerm(op, x, arena);
}

Term OrderMath(MathOp op, std::span<const Term> operands, TextArena& arena) {
  const ValueType type = TypeOf(operands[0]);
  const bool equality = op == MathOp::kEqual || op == MathOp::kNotEqual;
  const bool has_order = type != ValueType::kGeo && type != ValueType::kVector &&
                         type != ValueType::kBool && type != ValueType::kUid;
  const std::partial_ordering order = CompareDqlValues(operands[0], operands[1], arena);
  const bool numbers = IsNumberType(type) && IsNumberType(TypeOf(operands[1]));
  if ((!has_order && !equality) || (order == std::partial_ordering::unordered && !numbers)) {
    return Term{};
  }
  if (IsComparison(op)) return Term::Boolean(Holds(op, order));
  return operands[(op == MathOp::kMin ? order > 0 : order < 0) ? 1 : 0];
}

Term SecondsSince(Term value, TextArena& arena) {
  const Term date = TypeOf(value) == ValueType::kDateTime ? value : Term{};
  const Term then = As(date, ValueType::kFloat, arena);
  if (!then.bound()) return Term{};
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return Term::Double(now.count() - then.double_value());
}

}  // namespace

std::partial_ordering CompareDqlValues(Term a, Term b, TextArena& arena) {
  using enum ValueType;
  if (!a.bound() || !b.bound()) return std::partial_ordering::unordered;
  ValueType type = TypeOf(a);
  ValueType other = TypeOf(b);
  if (type == kPassword || other == kPassword) return std::partial_ordering::unordered;
  if (type == kDefault) type = kString;
  if (IsNumberType(type) && other == kBigFloat) type = kBigFloat;
  if (!IsNumberType(type) || !IsNumberType(other) || type == kBigFloat) other = type;
  a = As(a, type, arena);
  b = As(b, other, arena);
  if (!a.bound() || !b.bound()) return std::partial_ordering::unordered;
  switch (type) {
    case kInt:
    case kFloat:
      return RealOf(a) <=> RealOf(b);
    case kDateTime:
      return Compare(InstantOf(a), InstantOf(b));
    case kBigFloat:
      return BigFloat::SortKey(a.text().value()) <=> BigFloat::SortKey(b.text().value());
    case kString:
      return a.text().value() <=> b.text().value();
    default:
      return a <=> b;
  }
}

std::optional<MathOp> FindMathOp(std::string_view name, size_t operands) {
  const auto* found = std::ranges::find(kMathNames, name);
  if (found == kMathNames.end()) return std::nullopt;
  const auto op = static_cast<MathOp>(found - kMathNames.begin());
  const size_t unless_cond = op < MathOp::kNegate ? 2 : 1;
  if (operands != (op == MathOp::kCond ? 3 : unless_cond)) return std::nullopt;
  return op;
}

StatusOr<Term> ApplyMath(MathOp op, std::span<const Term> operands, TextArena& arena) {
  using enum ValueType;
  if (op == MathOp::kSince) return SecondsSince(operands[0], arena);
  if (op == MathOp::kCond) {
    const Term test = TypeOf(operands[0]) == kBool ? As(operands[0], kBool, arena) : Term{};
    if (!test.bound()) return Term{};
    return operands[test.boolean() ? 1 : 2];
  }
  const ValueType a = TypeOf(operands.front());
  const ValueType b = TypeOf(operands.back());
  const bool numbers = IsNumberType(a) && IsNumberType(b);
  const bool big = a == kBigFloat || b == kBigFloat;
  const bool chooses = op == MathOp::kMin || op == MathOp::kMax;
  if (IsComparison(op) || (chooses && (big || !numbers))) return OrderMath(op, operands, arena);
  if (a == kVector || b == kVector || op == MathOp::kDot) return VectorMath(op, operands, arena);
  if (!numbers) return Term{};
  return big ? BigFloatMath(op, operands, arena) : NumberMath(op, operands, arena);
}

}  // namespace hopgraph::expr
