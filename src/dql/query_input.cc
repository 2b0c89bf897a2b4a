#include "dql/query_input.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "catalog/conversion.h"
#include "dql/size_limits.h"

namespace hopgraph::dql {
namespace {

struct ParameterTypeName {
  std::string_view name;
  QueryInput::ParameterType type;
  ValueType value_type;
};

constexpr std::array<ParameterTypeName, 5> kParameterTypes = {{
    {"string", QueryInput::ParameterType::kString, ValueType::kString},
    {"int", QueryInput::ParameterType::kInt, ValueType::kInt},
    {"float", QueryInput::ParameterType::kFloat, ValueType::kFloat},
    {"bool", QueryInput::ParameterType::kBool, ValueType::kBool},
    {"float32vector", QueryInput::ParameterType::kVector, ValueType::kVector},
}};

constexpr std::array<std::string_view, 7> kDirectiveNames = {
    "filter", "facets", "cascade", "normalize", "groupby", "recurse", "ignorereflex"};

bool Converts(std::string_view text, ValueType type) {
  if (type == ValueType::kInt) return ParseSigned(text).has_value();
  TextArena arena;
  return Convert(arena.Make(Kind::kString, text), type, arena).ok();
}

}  // namespace

void QueryInput::DeclareParameters(const Parameters& given) {
  const Place start = place();
  Expect('(');
  while (Until(')')) {
    DeclareParameter(given);
    Separator(')');
  }
  for (const auto& [name, value] : given) {
    if (!parameters_.contains(name)) {
      FailAt(start,
             fmt::format("\"{}\" has a value, but is not among these $parameters", Excerpt(name)));
    }
  }
}

void QueryInput::DeclareParameter(const Parameters& given) {
  const Place start = place();
  Expect('$');
  const std::string name = fmt::format("${}", Word("a parameter's name"));
  Expect(':');
  const auto* type = std::ranges::find(kParameterTypes, PeekWord(), &ParameterTypeName::name);
  if (type == kParameterTypes.end()) {
    FailExpecting("string, int, float, bool or float32vector");
    return;
  }
  Advance(type->name.size());
  const bool required = Take('!');
  Parameter parameter{.type = type->type};
  if (Take('=')) {
    if (required) FailAt(start, fmt::format("{} is required, so it cannot have a default", name));
    parameter.value = ReadValue("a default value");
  }
  if (const auto value = given.find(name); value != given.end() && !value->second.empty()) {
    parameter.value = value->second;
  } else if (required) {
    FailAt(start, fmt::format("the required parameter {} has no value", name));
  }
  if (!parameter.value.empty() && !Converts(parameter.value, type->value_type)) {
    FailAt(start, fmt::format("{} has the type {}, but its value is \"{}\"", name, type->name,
                              Excerpt(parameter.value)));
  }
  Charge(sizeof(Parameter) + parameter.value.size());
  if (!parameters_.emplace(name, std::move(parameter)).second) {
    FailAt(start, fmt::format("{} is declared twice", name));
  }
}

const QueryInput::Parameter& QueryInput::ReadParameter() {
  static const Parameter kMissing;
  const Place start = place();
  const std::string_view text = rest();
  size_t size = 1;
  // Stops at "-", which subtracts in math(), unless a longer name is declared.
  while (size < text.size() && (absl::ascii_isalnum(text[size]) || text[size] == '_')) ++size;
  const Mark dollar = mark();
  Advance(1);
  const size_t longest = Adjacent() ? 1 + PeekWord().size() : size;
  Rewind(dollar);
  auto found = parameters_.find(text.substr(0, longest));
  if (found == parameters_.end()) found = parameters_.find(text.substr(0, size));
  if (found == parameters_.end()) {
    FailAt(start, fmt::format("{0} is not declared; begin with `query name({0}: string)`",
                              Excerpt(text.substr(0, size))));
    return kMissing;
  }
  Advance(found->first.size());
  Charge(found->second.value.size());
  return found->second;
}

std::string QueryInput::ReadValue(std::string_view what) {
  if (Peek() == '$') return ReadParameter().value;
  std::string value;
  if (Peek() == '"') {
    value = Quoted();
  } else {
    if (Take('-')) value = "-";
    Take('+');
    value += Name(what);
    // The sign of an exponent, as in 1e+9.
    if (Adjacent() && Take('+')) value += fmt::format("+{}", Word("an exponent"));
  }
  Charge(value.size());
  return value;
}

std::string QueryInput::ReadVariable() {
  const std::string_view name = Word("a variable");
  Charge(name.size());
  return std::string(name);
}

std::string QueryInput::ReadVariableAndClose() {
  std::string name = ReadVariable();
  Expect(')');
  return name;
}

Attribute QueryInput::ReadAttribute() {
  return FinishAttribute(Peek() == '"' ? Quoted() : Name("a predicate"));
}

Attribute QueryInput::FinishAttribute(std::string_view name) {
  Attribute attribute{.reverse = name.starts_with('~')};
  attribute.name = name.substr(attribute.reverse ? 1 : 0);
  if (attribute.name.empty()) {
    if (Peek() == '<' && Adjacent()) {
      attribute.name = Name("a predicate");
    } else {
      FailExpecting("a predicate");
    }
  }
  Charge(attribute.name.size());
  if (!AtLanguages()) return attribute;
  Expect('@');
  do {
    attribute.languages.emplace_back(Take('*') ? "*" : Word("a language, '.' or '*'"));
    Charge(sizeof(std::string) + attribute.languages.back().size());
  } while (Take(':'));
  if (attribute.languages.size() > 1 && std::ranges::count(attribute.languages, "*") > 0) {
    Fail("@* stands for every language, so it cannot be part of a list");
  }
  return attribute;
}

bool QueryInput::AtLanguages() {
  if (Peek() != '@') return false;
  const bool adjacent = Adjacent();
  const Mark start = mark();
  Advance(1);
  const std::string_view word = PeekWord();
  const char after = PeekPastWord();
  Rewind(start);
  const auto is_word = [&](std::string_view name) { return EqualsIgnoringCase(name, word); };
  return std::ranges::none_of(kDirectiveNames, is_word) &&
         (adjacent || (after != '(' && after != '{'));
}

void QueryInput::Charge(size_t bytes) {
  charged_ += bytes;
  if (charged_ <= kMaxQueryBytes) return;
  Fail(fmt::format(
      "with its fragments and parameters filled in, the query passes the limit of {} MiB",
      kMaxQueryBytes >> 20));
}

}  // namespace hopgraph::dql
