// The values that a client binds to parameters and reads from results.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hopgraph::client {

// An RDF term, or none. A string is always a literal, whatever it holds.
class Value {
 public:
  enum class Type : uint8_t { kUnbound, kIri, kBlankNode, kLiteral };

  Value() = default;
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(std::same_as<bool> auto truth) : Value(OfBool(truth)) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool> && !std::same_as<Integer, char>)
  Value(Integer number) : Value(OfInteger(std::to_string(number))) {}
  Value(std::floating_point auto number) : Value(OfDouble(number)) {}

  static Value Iri(std::string iri) { return {Type::kIri, std::move(iri), "", ""}; }
  // The node that DQL knows by this uid.
  static Value Uid(uint64_t uid);
  static Value Typed(std::string lexical_form, std::string datatype) {
    return {Type::kLiteral, std::move(lexical_form), std::move(datatype), ""};
  }
  static Value Tagged(std::string text, std::string language);

  Type type() const { return type_; }
  bool bound() const { return type_ != Type::kUnbound; }
  // The IRI, the label with its "_:", or the lexical form.
  const std::string& text() const& { return text_; }
  std::string text() && { return std::move(text_); }
  // These two are empty where there is none.
  std::string datatype() const { return datatype_; }
  std::string language() const { return language_; }

  // These throw an Error unless the literal is of such a type, and fits.
  bool AsBool() const;
  int64_t AsInteger() const;
  double AsDouble() const;  // Of any number.

  friend bool operator==(const Value&, const Value&) = default;

 private:
  friend class Row;

  Value(Type type, std::string text, std::string datatype, std::string language)
      : type_(type),
        text_(std::move(text)),
        datatype_(std::move(datatype)),
        language_(std::move(language)) {}
  static Value OfBool(bool truth);
  static Value OfInteger(std::string digits);
  static Value OfDouble(double number);

  Type type_ = Type::kUnbound;
  std::string text_;
  std::string datatype_;
  std::string language_;
};

// What a $name stands for: one value, or a list for IN or VALUES.
class Parameter {
 public:
  Parameter(std::convertible_to<Value> auto value) { values_.emplace_back(std::move(value)); }
  Parameter(std::initializer_list<Value> values) : values_(values) {}
  template <std::convertible_to<Value> Element>
  Parameter(const std::vector<Element>& values) : values_(values.begin(), values.end()) {}

  const std::vector<Value>& values() const { return values_; }

 private:
  std::vector<Value> values_;
};

// By name, without the "$".
using Parameters = std::map<std::string, Parameter>;

}  // namespace hopgraph::client
