#include "expr/value.h"

#include <algorithm>
#include <cmath>

#include "term/vocabulary.h"

namespace hopgraph::expr {
namespace {

Space SpaceOf(MomentType type) {
  return static_cast<Space>(static_cast<int>(Space::kDateTime) + static_cast<int>(type));
}

std::strong_ordering CompareAllDigits(const Value& a, const Value& b) {
  const auto digits = [](const Value& value, DigitsBuffer& buffer) {
    return value.number()->fit == Fit::kWhole ? Digits(*value.number(), buffer)
                                              : value.term().text().value();
  };
  DigitsBuffer first;
  DigitsBuffer second;
  return CompareDigits(digits(a, first), digits(b, second));
}

std::strong_ordering CompareExact(const Value& a, const Value& b) {
  const auto order = CompareUnits(*a.number(), *b.number());
  return order ? *order : CompareAllDigits(a, b);
}

std::partial_ordering CompareNumbers(const Value& a, const Value& b) {
  const NumberType type = std::max(a.number()->type, b.number()->type);
  if (type < NumberType::kFloat) return CompareExact(a, b);
  return Number::Floating(type, ToDouble(*a.number())).approximate <=>
         Number::Floating(type, ToDouble(*b.number())).approximate;
}

// Promotion makes equality intransitive, so numbers that round to one double go by their digits.
std::weak_ordering OrderNumbers(const Value& a, const Value& b) {
  const bool a_floats = a.number()->floating();
  const bool b_floats = b.number()->floating();
  if (!a_floats && !b_floats) return CompareExact(a, b);
  const double x = ToDouble(*a.number());
  const double y = ToDouble(*b.number());
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
  if (x != y) return x < y ? std::weak_ordering::less : std::weak_ordering::greater;
  if (a_floats && b_floats) return std::weak_ordering::equivalent;
  if (std::isinf(x)) return x > 0 ? a_floats <=> b_floats : b_floats <=> a_floats;
  return CompareAllDigits(a, b);
}

// `a` and `b` must be of one space.
std::partial_ordering CompareWithinSpace(const Value& a, const Value& b) {
  if (a.number() != nullptr) return CompareNumbers(a, b);
  if (a.moment() != nullptr) return Compare(*a.moment(), *b.moment());
  if (a.duration() != nullptr) return Compare(*a.duration(), *b.duration());
  if (a.boolean() != nullptr) return *a.boolean() <=> *b.boolean();
  if (IsString(a.term()) && SameLanguage(a.term(), b.term())) {
    return a.term().text().value() <=> b.term().text().value();
  }
  return a.term() == b.term() ? std::partial_ordering::equivalent
                              : std::partial_ordering::unordered;
}

Truth Equal(const Value& a, const Value& b) {
  if (a.space() == Space::kUnbound || b.space() == Space::kUnbound) return Truth::kError;
  if (a.space() == b.space() && CompareWithinSpace(a, b) == 0) return Truth::kTrue;
  if (a.space() != Space::kUnknown && b.space() != Space::kUnknown) return Truth::kFalse;
  // An unknown literal might denote any value, but never a node or a string with a language.
  const Space other = std::min(a.space(), b.space());
  return other == Space::kNode || other == Space::kLangString ? Truth::kFalse : Truth::kError;
}

}  // namespace

Value::Value(Term term) : term_(term) {
  if (IsNumberKind(term.kind)) {
    space_ = Space::kNumber;
    content_ = NumberOf(term);
    return;
  }
  switch (term.kind) {
    case Kind::kUnbound:
      space_ = Space::kUnbound;
      break;
    case Kind::kNode:
    case Kind::kName:
      space_ = Space::kNode;
      break;
    case Kind::kBoolean:
      space_ = Space::kBoolean;
      content_ = term.boolean();
      break;
    case Kind::kDateTime:
    case Kind::kDate:
      space_ = SpaceOf(content_.emplace<Moment>(MomentOf(term)).type);
      break;
    case Kind::kString:
      space_ = Space::kString;
      break;
    case Kind::kLangString:
      space_ = Space::kLangString;
      break;
    case Kind::kTyped:
      Parse(term.text().value(), XsdName(term.text().annotation()));
      break;
    default:
      break;
  }
}

void Value::Parse(std::string_view text, std::string_view name) {
  const bool stamp = name == "dateTimeStamp";
  if (const auto type = FindMomentType(stamp ? "dateTime" : name)) {
    const auto moment = ParseMoment(text, *type);
    if (!moment || (stamp && !moment->zone)) return;
    space_ = SpaceOf(*type);
    content_ = *moment;
  } else if (const NumericDatatype* datatype = FindNumericDatatype(name)) {
    const auto number = ParseNumber(text, datatype->type);
    if (!number || number->units < datatype->min || number->units > datatype->max) return;
    space_ = Space::kNumber;
    content_ = *number;
  } else if (const auto duration_type = FindDurationType(name)) {
    const auto duration = ParseDuration(text, *duration_type);
    if (!duration) return;
    space_ = Space::kDuration;
    content_ = *duration;
  } else if (name == "boolean" &&
             (text == "true" || text == "false" || text == "1" || text == "0")) {
    space_ = Space::kBoolean;
    content_ = text == "true" || text == "1";
  }
}

Term Value::Canonical(TextArena& arena) const {
  if (boolean() != nullptr) return Term::Boolean(*boolean());
  if (number() != nullptr && number()->fit == Fit::kWhole) return ToTerm(*number(), arena);
  if (moment() != nullptr) return ToTerm(*moment(), arena);
  if (duration() != nullptr) return ToTerm(*duration(), arena);
  return term_;
}

std::string_view XsdName(std::string_view iri) {
  return iri.starts_with(xsd::kPrefix) ? iri.substr(xsd::kPrefix.size()) : "";
}

Truth EffectiveBoolean(Term term) {
  if (IsString(term)) return TruthOf(!term.text().value().empty());
  const Value value(term);
  if (value.boolean() != nullptr) return TruthOf(*value.boolean());
  if (const Number* number = value.number()) {
    if (number->floating()) return TruthOf(std::abs(number->approximate) > 0);
    return TruthOf(number->units != 0 || number->fit != Fit::kWhole);
  }
  if (term.kind != Kind::kTyped) return Truth::kError;
  const std::string_view name = XsdName(term.text().annotation());
  return name == "boolean" || FindNumericDatatype(name) != nullptr ? Truth::kFalse : Truth::kError;
}

Truth Compare(Op op, const Value& a, const Value& b) {
  if (op == Op::kEqual) return Equal(a, b);
  if (op == Op::kNotEqual) return Not(Equal(a, b));
  if (a.space() != b.space() || a.space() == Space::kUnbound) return Truth::kError;
  const std::partial_ordering order = CompareWithinSpace(a, b);
  if (order == std::partial_ordering::unordered) {
    return a.space() == Space::kNumber ? Truth::kFalse : Truth::kError;
  }
  if (order == 0) return TruthOf(op == Op::kLessOrEqual || op == Op::kGreaterOrEqual);
  return TruthOf((order < 0) == (op == Op::kLess || op == Op::kLessOrEqual));
}

std::weak_ordering Order(const Value& a, const Value& b) {
  const Term x = a.term();
  const Term y = b.term();
  if (IsString(x) && IsString(y)) return CompareTexts(Kind::kLangString, x.text(), y.text());
  if (a.space() != b.space()) return a.space() <=> b.space();
  if (a.number() != nullptr) return OrderNumbers(a, b);
  if (a.moment() != nullptr) return a.moment()->Instant() <=> b.moment()->Instant();
  if (a.boolean() != nullptr) return *a.boolean() <=> *b.boolean();
  if (const Duration* duration = a.duration()) {
    if (duration->months != b.duration()->months) return duration->months <=> b.duration()->months;
    return duration->attoseconds <=> b.duration()->attoseconds;
  }
  if (x.is_blank_name() != y.is_blank_name()) return y.is_blank_name() <=> x.is_blank_name();
  return x <=> y;
}

}  // namespace hopgraph::expr
