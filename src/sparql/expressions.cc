// Expressions, from the loosest operator to the tightest, and aggregates.
#include <array>
#include <utility>

#include "plan/functions.h"
#include "sparql/built_ins.h"
#include "sparql/query_parser.h"

namespace hopgraph::sparql {
namespace {

constexpr auto kComparisons = std::to_array<std::pair<std::string_view, Op>>({
    {"=", Op::kEqual},
    {"!=", Op::kNotEqual},
    {"<", Op::kLess},
    {"<=", Op::kLessOrEqual},
    {">", Op::kGreater},
    {">=", Op::kGreaterOrEqual},
});

// Unlike a braced list, this moves the arguments.
template <class... Arguments>
Expression Apply(Op op, Arguments... arguments) {
  Expression expression{.op = op};
  expression.arguments.reserve(sizeof...(arguments));
  (expression.arguments.push_back(std::move(arguments)), ...);
  return expression;
}

std::string DescribeArity(const BuiltIn& function) {
  const size_t fewest = function.fewest_arguments;
  const size_t most = function.most_arguments;
  if (fewest != most) return fmt::format("{} or {} arguments", fewest, most);
  return fmt::format("{} argument{}", most, most == 1 ? "" : "s");
}

bool SameComputation(const Aggregate& a, const Aggregate& b) {
  return a.op == b.op && a.distinct == b.distinct && a.arguments == b.arguments &&
         a.separator == b.separator;
}

// Reads "($name)", or else nothing.
bool ReadListParameter(TermReader& in, std::vector<Expression>& members) {
  const size_t start = in.offset();
  const Column* terms =
      in.Accept("(") && in.At(TokenType::kParameter) ? &in.ParameterTerms() : nullptr;
  if (terms != nullptr) in.Advance();
  if (terms == nullptr || !in.At(")")) {
    in.Rewind(start);
    return false;
  }
  for (size_t i = 0; i < terms->size() && in.status().ok(); ++i) {
    if (!(*terms)[i].bound()) in.FailAt(start, "the list of IN cannot hold UNDEF");
    in.Charge(3 * sizeof(Expression));
    members.push_back(Expression::Constant(OwnedTerm(in.Keep((*terms)[i]))));
  }
  in.Advance();
  return true;
}

}  // namespace

Expression QueryParser::ParseExpression(Grouping* grouping) {
  const TermReader::Nested nested(in_);
  return ParseLogical(Op::kOr, grouping);
}

bool QueryParser::AtConstraint() const {
  if (!in_.At(TokenType::kKeyword)) return in_.At("(") || in_.AtIri();
  const std::string_view keyword = in_.token().value;
  return in_.At("EXISTS") || in_.At("NOT") || FindBuiltIn(keyword) != nullptr ||
         FindAggregate(keyword).has_value();
}

Expression QueryParser::ParseConstraint(Grouping* grouping) {
  if (!AtConstraint()) in_.FailExpecting("'(' or a function call");
  const bool must_be_call = in_.AtIri();
  Expression constraint = ParsePrimary(grouping);
  if (must_be_call && constraint.op != Op::kCall) in_.FailExpecting("'('");
  return constraint;
}

Expression QueryParser::ParseLogical(Op op, Grouping* grouping) {
  const std::string_view symbol = op == Op::kOr ? "||" : "&&";
  const auto parse_operand = [&] {
    return op == Op::kOr ? ParseLogical(Op::kAnd, grouping) : ParseComparison(grouping);
  };
  Expression expression = parse_operand();
  if (!in_.At(symbol)) return expression;
  expression = Apply(op, std::move(expression));
  while (in_.Accept(symbol)) expression.arguments.push_back(parse_operand());
  return expression;
}

Expression QueryParser::ParseComparison(Grouping* grouping) {
  Expression left = ParseSum(grouping);
  for (const auto& [symbol, op] : kComparisons) {
    if (in_.Accept(symbol)) return Apply(op, std::move(left), ParseSum(grouping));
  }
  const bool negated = in_.Accept("NOT");
  if (!negated && !in_.At("IN")) return left;
  in_.Expect("IN");
  Expression membership = Apply(Op::kIn, std::move(left));
  if (!ReadListParameter(in_, membership.arguments)) ParseArguments(grouping, membership.arguments);
  return negated ? Apply(Op::kNot, std::move(membership)) : std::move(membership);
}

Expression QueryParser::ParseSum(Grouping* grouping) {
  TermReader::Chain chain(in_);
  Expression sum = ParseProduct(grouping);
  while (true) {
    // In "?x -1" the sign belongs to the number, which is therefore added.
    const bool is_signed_number = in_.At(TokenType::kNumber) &&
                                  (in_.token().source[0] == '+' || in_.token().source[0] == '-');
    const bool subtracts = in_.Accept("-");
    if (!subtracts && !is_signed_number && !in_.Accept("+")) return sum;
    sum = Apply(subtracts ? Op::kSubtract : Op::kAdd, std::move(sum), ParseProduct(grouping));
    chain.Lengthen();
  }
}

Expression QueryParser::ParseProduct(Grouping* grouping) {
  TermReader::Chain chain(in_);
  Expression product = ParseUnary(grouping);
  while (true) {
    const bool divides = in_.Accept("/");
    if (!divides && !in_.Accept("*")) return product;
    product =
        Apply(divides ? Op::kDivide : Op::kMultiply, std::move(product), ParseUnary(grouping));
    chain.Lengthen();
  }
}

Expression QueryParser::ParseUnary(Grouping* grouping) {
  in_.Charge(3 * sizeof(Expression));  // With the operators that may hold it.
  if (in_.Accept("!")) return Apply(Op::kNot, ParsePrimary(grouping));
  if (in_.Accept("-")) return Apply(Op::kNegate, ParsePrimary(grouping));
  if (in_.Accept("+")) return Apply(Op::kUnaryPlus, ParsePrimary(grouping));
  return ParsePrimary(grouping);
}

Expression QueryParser::ParsePrimary(Grouping* grouping) {
  if (in_.At(TokenType::kVariable)) return Expression::Variable(ReadVariable());
  if (in_.Accept("(")) {
    Expression inner = ParseExpression(grouping);
    in_.Expect(")");
    return inner;
  }
  if (!in_.AtConstant()) return ParseBuiltIn(grouping);
  const Term term = in_.ReadConstant();
  if (term.kind != Kind::kName || !in_.At("(")) return Expression::Constant(OwnedTerm(term));
  if (term.text().value().starts_with(function::kInternalPrefix)) {
    in_.Fail("SPARQL cannot call DQL's own functions");
  }
  Expression call{.op = Op::kCall, .constant = {Kind::kString, term.text().value()}};
  ParseArguments(grouping, call.arguments);
  return call;
}

void QueryParser::ParseArguments(Grouping* grouping, std::vector<Expression>& arguments) {
  in_.Expect("(");
  if (in_.Accept(")")) return;
  do {
    arguments.push_back(ParseExpression(grouping));
  } while (in_.Accept(","));
  if (!in_.Accept(")")) in_.FailExpecting("',' or ')'");
}

Expression QueryParser::ParseExists() {
  in_.Expect("EXISTS");
  return {.op = Op::kExists, .pattern = std::make_shared<Relation>(ParseSealedGroup())};
}

Expression QueryParser::ParseBuiltIn(Grouping* grouping) {
  if (in_.At("EXISTS")) return ParseExists();
  if (in_.Accept("NOT")) return Apply(Op::kNot, ParseExists());
  const std::string_view keyword = in_.At(TokenType::kKeyword) ? in_.token().value : "";
  if (const auto aggregate = FindAggregate(keyword)) return ParseAggregate(*aggregate, grouping);
  const BuiltIn* function = FindBuiltIn(keyword);
  if (function == nullptr) {
    in_.FailExpecting("an expression");
    return {};
  }
  const size_t offset = in_.offset();
  in_.Advance();
  Expression call{.op = function->op};
  if (call.op == Op::kBound) {
    in_.Expect("(");
    call.arguments.push_back(Expression::Variable(ReadVariable()));
    in_.Expect(")");
    return call;
  }
  ParseArguments(grouping, call.arguments);
  if (call.arguments.size() < function->fewest_arguments ||
      call.arguments.size() > function->most_arguments) {
    in_.FailAt(offset, fmt::format("{} takes {}", function->name, DescribeArity(*function)));
  }
  if (call.op == Op::kConstant) call.constant = OwnedTerm(in_.Now());
  if (call.op == Op::kIri && !in_.base().empty()) {
    in_.Charge(in_.base().size());
    call.constant = {Kind::kString, in_.base()};
  }
  return call;
}

Expression QueryParser::ParseAggregate(AggregateOp op, Grouping* grouping) {
  if (grouping == nullptr) {
    in_.Fail("an aggregate is allowed only in SELECT, HAVING and ORDER BY, and not in another");
    return {};
  }
  CountElements();
  in_.Advance();
  in_.Expect("(");
  Aggregate aggregate{.op = op, .distinct = in_.Accept("DISTINCT")};
  if (op == AggregateOp::kCount && in_.Accept("*")) {
    aggregate.whole_row = aggregate.distinct;  // ApplyGrouping fills in the arguments.
  } else {
    aggregate.arguments = {AsVariable(ParseExpression(nullptr), "argument", grouping->assignments)};
  }
  if (op == AggregateOp::kGroupConcat) {
    aggregate.separator = " ";
    if (in_.Accept(";")) {
      in_.Expect("SEPARATOR");
      in_.Expect("=");
      if (!in_.At(TokenType::kString)) in_.FailExpecting("a string");
      aggregate.separator = in_.token().value;
      in_.Advance();
    }
  }
  in_.Expect(")");
  for (const Aggregate& earlier : grouping->group.aggregates) {
    if (SameComputation(earlier, aggregate)) return Expression::Variable(earlier.result);
  }
  aggregate.result = HiddenVariable("aggregate");
  return Expression::Variable(grouping->group.aggregates.emplace_back(std::move(aggregate)).result);
}

Var QueryParser::AsVariable(Expression expression, std::string_view role, Relation& assignments) {
  if (expression.op == Op::kVariable) return expression.variable;
  const Var variable = HiddenVariable(role);
  assignments.clauses.emplace_back(Bind{variable, std::move(expression)});
  return variable;
}

}  // namespace hopgraph::sparql
