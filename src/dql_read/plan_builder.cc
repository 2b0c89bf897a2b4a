#include "dql_read/plan_builder.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "plan/functions.h"

namespace hopgraph::dql {

Expression Use(Var variable) { return Expression::Variable(variable); }

Expression Constant(Term term) { return Expression::Constant(OwnedTerm(term)); }

Expression TextConstant(std::string_view text) {
  return Expression::Constant(OwnedTerm(Kind::kString, text));
}

Expression Apply(Op op, std::vector<Expression> arguments) {
  if ((op == Op::kAnd || op == Op::kOr) && arguments.size() < 2) {
    return arguments.empty() ? Constant(Term::Boolean(op == Op::kAnd)) : std::move(arguments[0]);
  }
  return {.op = op, .arguments = std::move(arguments)};
}

Expression Call(std::string_view function, std::vector<Expression> arguments) {
  return {.op = Op::kCall,
          .arguments = std::move(arguments),
          .constant = OwnedTerm(Kind::kString, function)};
}

Expression Exists(Relation pattern) {
  return {.op = Op::kExists, .pattern = std::make_shared<const Relation>(std::move(pattern))};
}

Expression SortKeyOf(Var variable, std::string_view language) {
  return Call(function::kSortKey, {Use(variable), TextConstant(language)});
}

Column NodeColumn(std::span<const NodeId> nodes) {
  Buffer<uint64_t> payloads;
  payloads.append(nodes);
  return {Kind::kNode, std::move(payloads)};
}

Column Numbers(size_t count) {
  Buffer<uint64_t> payloads(count);
  std::iota(payloads.begin(), payloads.end(), Term::Integer(0).payload);
  return {Kind::kInteger, std::move(payloads)};
}

Values MakeValues(std::vector<Var> variables, std::vector<Column> columns) {
  const size_t rows = columns[0].size();
  return {std::move(variables), std::move(columns), rows};
}

void PlanBuilder::Add(Relation clauses) {
  std::ranges::move(clauses.clauses, std::back_inserter(relation_.clauses));
}

Var PlanBuilder::Let(Expression value) {
  const Var variable = NewVariable();
  Add(Bind{variable, std::move(value)});
  return variable;
}

Query PlanBuilder::Finish(std::vector<Var> outputs) && {
  return {std::move(relation_), std::move(outputs), std::vector<std::string>(variables_)};
}

Sources AddSources(std::span<const NodeId> nodes, PlanBuilder& plan) {
  const Var row = plan.NewVariable();
  if (nodes.size() == 1) return {OwnedTerm(Term::Node(nodes[0])), row, {}};
  const Var node = plan.NewVariable();
  Values values{.variables = {node, row}, .rows = nodes.size()};
  values.columns.push_back(NodeColumn(nodes));
  values.columns.push_back(Numbers(nodes.size()));
  plan.Add(std::move(values));
  return {node, row, {row}};
}

}  // namespace hopgraph::dql
