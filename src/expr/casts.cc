// The casts that XPath defines between the datatypes of XML Schema that have values here.

#include "base/text.h"
#include "expr/function.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::expr {
namespace {

// A string is read as the target datatype; any other term keeps its own value.
Value Source(Term term, std::string_view target) {
  if (term.kind != Kind::kString) return Value(term);
  return {TrimSpace(term.text().value()), target};
}

Term ToString(Row row, Workspace& work) {
  const Term term = row[0];
  return Str(term.kind == Kind::kTyped ? Value(term).Canonical(work.arena) : term, work.arena);
}

Term ToBoolean(Term term) {
  const Value value = Source(term, "boolean");
  if (value.boolean() != nullptr) return Term::Boolean(*value.boolean());
  return value.number() != nullptr ? ToTerm(EffectiveBoolean(term)) : Term{};
}

Term ToNumber(const Value& value, const NumericDatatype& target, std::string_view datatype,
              TextArena& arena) {
  std::optional<Number> number;
  if (value.number() != nullptr) number = Convert(*value.number(), target.type);
  if (value.boolean() != nullptr) {
    number = Convert(Number::Integer(*value.boolean() ? 1 : 0), target.type);
  }
  if (!number || number->units < target.min || number->units > target.max) return {};
  if (target.type != NumberType::kInteger || datatype == xsd::kInteger) {
    return ToTerm(number, arena);
  }
  DigitsBuffer buffer;
  return MakeLiteral(Digits(*number, buffer), datatype, arena);
}

// `cast` maps a Value and an arena to a term.
template <class Cast>
Kernel ValueCast(std::string_view name, Cast cast) {
  return [name = std::string(name), cast](const Call& call) {
    return MapRows(
        call, [&](Row row, Workspace& work) { return cast(Source(row[0], name), work.arena); });
  };
}

}  // namespace

Kernel CastKernel(std::string_view datatype) {
  const std::string_view name = XsdName(datatype);
  if (name == "string") return PerRow<ToString>;
  if (name == "boolean") return Inlined<ToBoolean>;
  if (const NumericDatatype* target = FindNumericDatatype(name)) {
    return ValueCast(name, [target, iri = std::string(datatype)](const Value& v, TextArena& arena) {
      return ToNumber(v, *target, iri, arena);
    });
  }
  if (const auto type = FindMomentType(name)) {
    return ValueCast(name, [type = *type](const Value& v, TextArena& arena) {
      return v.moment() != nullptr ? ToTerm(Convert(*v.moment(), type), arena) : Term{};
    });
  }
  if (const auto type = FindDurationType(name)) {
    return ValueCast(name, [type = *type](const Value& v, TextArena& arena) {
      return v.duration() != nullptr ? ToTerm(Convert(*v.duration(), type), arena) : Term{};
    });
  }
  return {};
}

}  // namespace hopgraph::expr
