#include "dql_read/arithmetic.h"

#include <map>

#include "catalog/conversion.h"
#include "dql_read/lists.h"
#include "plan/functions.h"

namespace hopgraph::dql {
namespace {

Expression MathStep(std::string_view op, std::vector<Expression> operands) {
  operands.insert(operands.begin(), TextConstant(op));
  return Call(function::kMath, std::move(operands));
}

// SPARQL's average of integers is a decimal, and DQL's a float.
Expression FloatAverage(Var sum, Var count) {
  return Apply(Op::kDivide,
               {Use(sum), Apply(Op::kMultiply, {Use(count), Constant(Term::Double(1))})});
}

class MathCompiler {
 public:
  explicit MathCompiler(FindOperand find) : find_(find) {}

  StatusOr<Binding> Evaluate(Session& session, const Math& math) && {
    HG_ASSIGN_OR_RETURN(const Value result, Compile(math));
    Column all;
    for (const auto& [name, input] : inputs_) all.AppendCopies(input.binding.nodes);
    const Buffer<NodeId> nodes = FrontierOf(all).nodes;
    const Var row = plan_.NewVariable();
    Values table = MakeValues({row}, {Numbers(result.constant ? 1 : nodes.size())});
    for (const auto& [name, input] : inputs_) {
      if (input.binding.is_total) continue;
      table.variables.push_back(input.variable);
      table.columns.push_back(input.binding.ValuesAt(nodes));
    }
    std::vector<Clause>& clauses = plan_.relation().clauses;
    clauses.emplace(clauses.begin(), std::move(table));
    const Var value = plan_.Let(result.expression);
    HG_ASSIGN_OR_RETURN(const auto found, session.Run(std::move(plan_), {row, value}));
    if (result.constant) return Binding{{.total = OwnedTerm(found[1][0])}, nullptr, {}, true};
    return BindValues(nodes, Scatter(nodes.size(), found[0], found[1]), nullptr);
  }

 private:
  struct Input {
    Binding binding;
    Var variable;
  };
  struct Value {
    Expression expression;  // Small: every step that reads a variable is bound to one.
    bool constant;
  };

  StatusOr<Value> Compile(const Math& math) {
    if (math.type == Math::Type::kVariable) return CompileVariable(math.text);
    if (math.type != Math::Type::kOperator) return CompileConstant(math);
    std::vector<Expression> operands;
    size_t varying = 0;
    for (const Math& operand : math.operands) {
      HG_ASSIGN_OR_RETURN(Value value, Compile(operand));
      operands.push_back(std::move(value.expression));
      varying += value.constant ? 0 : 1;
    }
    const bool needs_both = math.text.find_first_of("<>=/%") != std::string::npos;
    if (operands.size() == 2 && varying == 2 && !needs_both) {
      operands = {OrZero(operands[0], operands[1]), OrZero(operands[1], operands[0])};
    }
    // The branch that cond() does not take may be missing.
    Expression step =
        math.text == "cond" && operands.size() == 3
            ? Apply(Op::kIf, {MathStep("cond", {operands[0], Constant(Term::Boolean(true)),
                                                Constant(Term::Boolean(false))}),
                              operands[1], operands[2]})
            : MathStep(math.text, std::move(operands));
    if (varying == 0 && math.text != "cond") return Value{std::move(step), true};
    return Value{Use(plan_.Let(std::move(step))), varying == 0};
  }

  // `operand`, or 0 if only `other` is bound.
  static Expression OrZero(const Expression& operand, const Expression& other) {
    const Expression zero = Constant(Term::Integer(0));
    return Apply(Op::kCoalesce, {operand, Apply(Op::kIf, {Apply(Op::kBound, {other}), zero, {}})});
  }

  StatusOr<Value> CompileVariable(const std::string& name) {
    auto input = inputs_.find(name);
    if (input == inputs_.end()) {
      HG_ASSIGN_OR_RETURN(Binding binding, find_(name));
      input = inputs_.emplace(name, Input{std::move(binding), plan_.NewVariable()}).first;
    }
    const auto& [binding, variable] = input->second;
    if (binding.is_total) return Value{Expression::Constant(binding.total), true};
    return Value{Use(variable), false};
  }

  static StatusOr<Value> CompileConstant(const Math& math) {
    const ValueType type = math.type == Math::Type::kInteger  ? ValueType::kInt
                           : math.type == Math::Type::kFloat  ? ValueType::kFloat
                           : math.type == Math::Type::kVector ? ValueType::kVector
                                                              : ValueType::kString;
    TextArena arena;
    HG_ASSIGN_OR_RETURN(const Term term,
                        Convert(arena.Make(Kind::kString, math.text), type, arena));
    return Value{Constant(term), true};
  }

  const FindOperand find_;
  PlanBuilder plan_;
  std::map<std::string, Input> inputs_;
};

}  // namespace

StatusOr<Column> AggregateGroups(Session& session, std::string_view aggregate, size_t count,
                                 Column groups, Column values) {
  if ((values.kinds() & KindBit(Kind::kUnbound)) != 0) {
    Selection bound;
    for (uint32_t row = 0; row < values.size(); ++row) {
      if (values[row].bound()) bound.push_back(row);
    }
    groups = groups.Gather(bound);
    values = values.Gather(bound);
  }
  if (values.empty()) return Column::Repeat({}, count);
  const bool divides = aggregate == "avg" && (values.kinds() & KindBit(Kind::kTyped)) == 0;
  PlanBuilder plan;
  const Var group = plan.NewVariable();
  const Var value = plan.NewVariable();
  Values table{.variables = {group, value}, .rows = values.size()};
  table.columns.push_back(std::move(groups));
  table.columns.push_back(std::move(values));
  plan.Add(std::move(table));
  const AggregateOp op = aggregate == "min"              ? AggregateOp::kMin
                         : aggregate == "max"            ? AggregateOp::kMax
                         : aggregate == "sum" || divides ? AggregateOp::kSum
                                                         : AggregateOp::kAverage;
  Var result = plan.NewVariable();
  Group grouping{{group}, {{.op = op, .arguments = {value}, .result = result}}};
  const Var size = plan.NewVariable();
  if (divides) grouping.aggregates.push_back({.result = size});
  plan.Add(std::move(grouping));
  if (divides) result = plan.Let(FloatAverage(result, size));
  HG_ASSIGN_OR_RETURN(const auto found, session.Run(std::move(plan), {group, result}));
  return Scatter(count, found[0], found[1]);
}

StatusOr<Binding> EvaluateMath(Session& session, const Math& math, FindOperand find) {
  return MathCompiler(find).Evaluate(session, math);
}

}  // namespace hopgraph::dql
