#include "dql_read/patterns.h"

#include "base/text.h"
#include "plan/functions.h"

namespace hopgraph::dql {
namespace {

bool TakesAnyLanguage(const Attribute& attribute) {
  return !attribute.languages.empty() && LanguageOf(attribute).empty();
}

Expression IsInLanguage(const Predicate& predicate, Var value, std::string_view language) {
  Expression tag = Apply(Op::kLang, {Use(value)});
  if (!language.empty()) tag = Apply(Op::kLowerCase, {std::move(tag)});
  Expression same = Apply(Op::kEqual, {std::move(tag), TextConstant(Lowercase(language))});
  if (!predicate.open || !language.empty()) return same;
  // A node has no language, not even the empty one.
  return Apply(Op::kCoalesce, {std::move(same), Constant(Term::Boolean(true))});
}

}  // namespace

TriplePattern Step(const Predicate& predicate, const Attribute& attribute, const Operand& node,
                   const Operand& value) {
  if (attribute.reverse) return {value, predicate.term, node};
  return {node, predicate.term, value};
}

Var Converted(const Predicate& predicate, Var stored, PlanBuilder& plan, Relation& out) {
  if (!predicate.converts()) return stored;
  if (predicate.Is(ValueType::kUid)) {
    out.clauses.emplace_back(Filter{Apply(Op::kNot, {Apply(Op::kIsLiteral, {Use(stored)})})});
    return stored;
  }
  const Var value = plan.NewVariable();
  const Term type = Term::Integer(static_cast<int>(predicate.schema->type));
  out.clauses.emplace_back(Bind{value, Call(function::kConvert, {Use(stored), Constant(type)})});
  out.clauses.emplace_back(Filter{Apply(Op::kBound, {Use(value)})});
  return value;
}

Var AddValues(const Predicate& predicate, const Attribute& attribute, const Operand& node,
              PlanBuilder& plan, Relation& out) {
  const Var stored = plan.NewVariable();
  out.clauses.emplace_back(Step(predicate, attribute, node, stored));
  if (predicate.has_languages() && !attribute.reverse && !TakesAnyLanguage(attribute)) {
    out.clauses.emplace_back(Filter{IsInLanguage(predicate, stored, LanguageOf(attribute))});
  }
  return Converted(predicate, stored, plan, out);
}

std::string_view LanguageOf(const Attribute& attribute) {
  if (attribute.languages.empty()) return {};
  const std::string& language = attribute.languages[0];
  return language == "." || language == "*" ? std::string_view() : language;
}

bool HasOneValue(const Predicate& predicate, const Attribute& attribute) {
  return predicate.single() && !attribute.reverse && !TakesAnyLanguage(attribute);
}

}  // namespace hopgraph::dql
