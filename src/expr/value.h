// What terms mean to SPARQL's operators. Every fast path must agree with this file.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/text.h"
#include "expr/number.h"
#include "plan/expression.h"
#include "term/temporal.h"
#include "term/term.h"

namespace hopgraph::expr {

// The sets within which values compare, in the order of ORDER BY.
enum class Space : uint8_t {
  kUnbound,
  kNode,
  kNumber,
  kBoolean,
  kDateTime,  // This and the next four are in the order of MomentType.
  kDate,
  kTime,
  kYearMonth,
  kYear,
  kDuration,
  kString,
  kLangString,
  kUnknown,  // A literal of another datatype, or one that is invalid for its own.
};

enum class Truth : uint8_t { kFalse = 0, kTrue = 1, kError = 2 };

constexpr Truth TruthOf(bool value) { return static_cast<Truth>(value); }
constexpr Term ToTerm(Truth truth) {
  return truth == Truth::kError ? Term{} : Term::Boolean(truth == Truth::kTrue);
}
constexpr Truth Not(Truth truth) {
  const auto bits = static_cast<unsigned>(truth);
  return static_cast<Truth>(bits ^ 1 ^ (bits >> 1));
}

// A term with its lexical form parsed.
class Value {
 public:
  explicit Value(Term term);
  // What `text` means as the datatype `name` of XML Schema's namespace. Its term is unbound.
  Value(std::string_view text, std::string_view name) { Parse(text, name); }

  Term term() const { return term_; }
  Space space() const { return space_; }
  // Each is null unless the value is of that sort.
  const bool* boolean() const { return std::get_if<bool>(&content_); }
  const Number* number() const { return std::get_if<Number>(&content_); }
  const Moment* moment() const { return std::get_if<Moment>(&content_); }
  const Duration* duration() const { return std::get_if<Duration>(&content_); }

  // An equal term in canonical form. The types derived from xsd:integer become xsd:integer.
  Term Canonical(TextArena& arena) const;

 private:
  void Parse(std::string_view text, std::string_view name);

  Term term_;
  Space space_ = Space::kUnknown;
  std::variant<std::monostate, bool, Number, Moment, Duration> content_;
};

// The rest of an IRI after XML Schema's namespace, or "" if it lies in another.
std::string_view XsdName(std::string_view iri);

constexpr bool IsString(Term term) {
  return term.kind == Kind::kString || term.kind == Kind::kLangString;
}

// Both must be strings.
inline bool SameLanguage(Term a, Term b) {
  return EqualsIgnoringCase(a.text().annotation(), b.text().annotation());
}

Truth EffectiveBoolean(Term term);

// `op` is one of kEqual to kGreaterOrEqual.
Truth Compare(Op op, const Value& a, const Value& b);

// The order of ORDER BY. Nodes must be kName terms.
std::weak_ordering Order(const Value& a, const Value& b);

}  // namespace hopgraph::expr
