#include "sparql/row_identity.h"

#include <optional>

#include "plan/children.h"

namespace hopgraph::sparql {
namespace {

void PassRow(Expression& expression, std::optional<Var>& row, Variables& variables) {
  for (Expression& argument : expression.arguments) PassRow(argument, row, variables);
  if (expression.op != Op::kBlankNode || expression.arguments.size() != 1) return;
  if (!row) row = variables.Hidden("row");
  expression.arguments.push_back(Expression::Variable(*row));
}

}  // namespace

void IdentifyRows(Relation& relation, Variables& variables) {
  std::optional<Var> row;
  for (auto clause = relation.clauses.begin(); clause != relation.clauses.end(); ++clause) {
    ForEachMutableChild(*clause, [&](Relation& child) { IdentifyRows(child, variables); });
    auto* bind = std::get_if<Bind>(&*clause);
    if (bind == nullptr) {
      row.reset();
      continue;
    }
    const bool was_identified = row.has_value();
    PassRow(bind->value, row, variables);
    if (row && !was_identified) {
      clause = relation.clauses.emplace(clause, Bind{*row, {.op = Op::kBlankNode}}) + 1;
    }
  }
}

}  // namespace hopgraph::sparql
