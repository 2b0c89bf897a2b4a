#include "hopgraph/value.h"

#include <optional>

#include "base/text.h"
#include "client/answer.h"
#include "expr/number.h"
#include "hopgraph/error.h"
#include "term/literal.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::client {
namespace {

std::optional<expr::NumberType> NumberTypeOf(std::string_view datatype) {
  if (!datatype.starts_with(xsd::kPrefix)) return std::nullopt;
  const auto* numeric = expr::FindNumericDatatype(datatype.substr(xsd::kPrefix.size()));
  return numeric != nullptr ? std::optional(numeric->type) : std::nullopt;
}

[[noreturn]] void FailToRead(const Value& value, std::string_view as) {
  const std::string what =
      value.bound() ? fmt::format("'{}' {}", value.text(), value.datatype()) : "an unbound value";
  throw Error(Code::kInvalidArgument, fmt::format("{} cannot be read as {}", TrimBlanks(what), as));
}

template <class Number>
Number NumberIn(const Value& value, bool type_fits, std::string_view as) {
  const std::string_view text = value.text();
  const auto number = ParseWhole<Number>(text.substr(text.starts_with('+') ? 1 : 0));
  if (!type_fits || !number) FailToRead(value, as);
  return *number;
}

}  // namespace

Value::Value(std::string text) : Value(Typed(std::move(text), std::string(xsd::kString))) {}

Value Value::Uid(uint64_t uid) {
  if (!IsUidNode(NodeOfUid(uid))) Check(InvalidArgument("{:#x} is not a uid that DQL gives", uid));
  return Iri(IriOfUidNode(NodeOfUid(uid)));
}

Value Value::Tagged(std::string text, std::string language) {
  if (language.empty()) Check(InvalidArgument("a language tag cannot be empty"));
  return {Type::kLiteral, std::move(text), std::string(rdf::kLangString), std::move(language)};
}

Value Value::OfBool(bool truth) {
  return Typed(truth ? "true" : "false", std::string(xsd::kBoolean));
}

Value Value::OfInteger(std::string digits) {
  return Typed(std::move(digits), std::string(xsd::kInteger));
}

Value Value::OfDouble(double number) {
  LexicalBuffer buffer;
  return Typed(std::string(Lexical(Term::Double(number), buffer)), std::string(xsd::kDouble));
}

bool Value::AsBool() const {
  const bool truth = text_ == "true" || text_ == "1";
  if (datatype_ != xsd::kBoolean || (!truth && text_ != "false" && text_ != "0")) {
    FailToRead(*this, "a boolean");
  }
  return truth;
}

int64_t Value::AsInteger() const {
  const bool is_integer = NumberTypeOf(datatype_) == expr::NumberType::kInteger;
  return NumberIn<int64_t>(*this, is_integer, "a 64-bit integer");
}

double Value::AsDouble() const {
  return NumberIn<double>(*this, NumberTypeOf(datatype_).has_value(), "a double");
}

}  // namespace hopgraph::client
