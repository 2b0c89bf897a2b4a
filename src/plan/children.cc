#include "plan/children.h"

namespace hopgraph {
namespace {

void ForEachExists(const Expression& expression, absl::FunctionRef<void(const Relation&)> visit) {
  if (expression.pattern) visit(*expression.pattern);
  for (const Expression& argument : expression.arguments) ForEachExists(argument, visit);
}

}  // namespace

void ForEachChild(const Clause& clause, absl::FunctionRef<void(const Relation&)> visit) {
  if (const auto* join = std::get_if<Join>(&clause)) {
    visit(join->right);
  } else if (const auto* alternatives = std::get_if<Union>(&clause)) {
    for (const Relation& branch : alternatives->branches) visit(branch);
  } else if (const auto* optional = std::get_if<Optional>(&clause)) {
    visit(optional->right);
    for (const Expression& condition : optional->conditions) ForEachExists(condition, visit);
  } else if (const auto* minus = std::get_if<Minus>(&clause)) {
    visit(minus->right);
  } else if (const auto* filter = std::get_if<Filter>(&clause)) {
    ForEachExists(filter->condition, visit);
  } else if (const auto* bind = std::get_if<Bind>(&clause)) {
    ForEachExists(bind->value, visit);
  }
}

void ForEachMutableChild(Clause& clause, absl::FunctionRef<void(Relation&)> visit) {
  ForEachChild(clause, [&](const Relation& child) { visit(const_cast<Relation&>(child)); });
}

}  // namespace hopgraph
