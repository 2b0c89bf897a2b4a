#include "hopgraph/value.h"

#include <algorithm>

#include "client/answer.h"
#include "hopgraph/error.h"
#include "server/text.h"
#include "term/literal.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::client {
namespace {

bool IsIntegerType(std::string_view datatype) {
  constexpr std::string_view kNames[] = {"integer",
                                         "long",
                                         "int",
                                         "short",
                                         "byte",
                                         "unsignedLong",
                                         "unsignedInt",
                                         "unsignedShort",
                                         "unsignedByte",
                                         "positiveInteger",
                                         "negativeInteger",
                                         "nonPositiveInteger",
                                         "nonNegativeInteger"};
  return datatype.starts_with(xsd::kPrefix) &&
         std::ranges::count(kNames, datatype.substr(xsd::kPrefix.size())) > 0;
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
  return NumberIn<int64_t>(*this, IsIntegerType(datatype_), "a 64-bit integer");
}

double Value::AsDouble() const {
  const bool is_number = datatype_ == xsd::kDouble || datatype_ == xsd::kFloat ||
                         datatype_ == xsd::kDecimal || IsIntegerType(datatype_);
  return NumberIn<double>(*this, is_number, "a double");
}

}  // namespace hopgraph::client
