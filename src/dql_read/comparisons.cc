#include "dql_read/comparisons.h"

#include <absl/container/flat_hash_set.h>

#include <optional>

#include "catalog/conversion.h"
#include "plan/functions.h"

namespace hopgraph::dql {
namespace {

// The operator that compares with operand `index`.
std::optional<Op> OperatorOf(std::string_view function, size_t index) {
  if (function == "eq") return Op::kEqual;
  if (function == "lt") return Op::kLess;
  if (function == "le") return Op::kLessOrEqual;
  if (function == "gt") return Op::kGreater;
  if (function == "ge") return Op::kGreaterOrEqual;
  if (function == "between") return index == 0 ? Op::kGreaterOrEqual : Op::kLessOrEqual;
  return std::nullopt;
}

Status CheckOperandCount(const Function& function, size_t count) {
  const size_t wanted = function.name == "between" ? 2 : 1;
  if (count == wanted || (function.name == "eq" && count > 0)) return OkStatus();
  return InvalidArgument("{} compares with {}, not {}", function.name,
                         wanted == 2 ? "two values" : "one value", count);
}

template <class Compare>
Expression CompareEach(std::string_view function, const Column& operands, Compare compare) {
  std::vector<Expression> parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    parts.push_back(compare(*OperatorOf(function, i), Constant(operands[i])));
  }
  const Op connective = function == "eq" || parts.empty() ? Op::kOr : Op::kAnd;
  return Apply(connective, std::move(parts));
}

bool Satisfies(Op op, int64_t a, int64_t b) {
  if (a == b) return op != Op::kLess && op != Op::kGreater;
  return a < b ? op == Op::kLess || op == Op::kLessOrEqual
               : op == Op::kGreater || op == Op::kGreaterOrEqual;
}

}  // namespace

bool IsComparison(std::string_view function) { return OperatorOf(function, 0).has_value(); }

StatusOr<Column> OperandsOf(const Session& session, const Function& function) {
  Column operands;
  bool has_empty_variable = false;
  for (const Argument& argument : function.arguments) {
    if (argument.type != Argument::Type::kValue) {
      operands.Append(operands.arena().Make(Kind::kString, argument.text));
      continue;
    }
    const Binding& variable = session.variable(argument.text);
    if (variable.total.get().bound()) {
      operands.AppendCopy(variable.total.get());
      continue;
    }
    has_empty_variable = has_empty_variable || variable.values.empty();
    absl::flat_hash_set<Term, TermHash> seen;
    for (size_t row = 0; row < variable.values.size(); ++row) {
      if (seen.insert(variable.values[row]).second) operands.AppendCopy(variable.values[row]);
    }
  }
  if (has_empty_variable && (function.name != "eq" || operands.empty())) return Column();
  HG_RETURN_IF_ERROR(CheckOperandCount(function, operands.size()));
  return operands;
}

StatusOr<Column> ConvertAll(const Column& operands, ValueType type, std::string_view language) {
  Column converted;
  converted.RetainOwnersOf(operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    HG_ASSIGN_OR_RETURN(Term operand, Convert(operands[i], type, converted.arena()));
    if (operand.kind == Kind::kString && !language.empty()) {
      operand = converted.arena().Make(Kind::kLangString, operand.text().value(), language);
    }
    converted.Append(operand);
  }
  return converted;
}

Expression CompareDirectly(std::string_view function, const Expression& value,
                           const Column& operands) {
  if (function == "eq" && operands.size() > 1) {
    Expression among = Apply(Op::kIn, {value});
    for (size_t i = 0; i < operands.size(); ++i) among.arguments.push_back(Constant(operands[i]));
    return among;
  }
  return CompareEach(function, operands, [&](Op op, const Expression& operand) {
    return Apply(op, {value, operand});
  });
}

Expression CompareConverting(std::string_view function, const Expression& value,
                             const Column& operands) {
  return CompareEach(function, operands, [&](Op op, const Expression& operand) {
    return Apply(op, {Call(function::kCompare, {value, operand}), Constant(Term::Integer(0))});
  });
}

StatusOr<bool> CompareLength(const Function& function, size_t length) {
  if (!IsComparison(function.name)) return InvalidArgument("{} cannot test len()", function.name);
  HG_RETURN_IF_ERROR(CheckOperandCount(function, function.arguments.size()));
  size_t satisfied = 0;
  TextArena arena;
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    const Term text = arena.Make(Kind::kString, function.arguments[i].text);
    HG_ASSIGN_OR_RETURN(const Term number, Convert(text, ValueType::kInt, arena));
    const Op op = *OperatorOf(function.name, i);
    satisfied += Satisfies(op, static_cast<int64_t>(length), number.signed_value()) ? 1 : 0;
  }
  return function.name == "eq" ? satisfied > 0 : satisfied == function.arguments.size();
}

}  // namespace hopgraph::dql
