#include "catalog/conversion.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "catalog/big_float.h"
#include "catalog/password.h"
#include "index/geometry.h"
#include "index/vector.h"
#include "term/literal.h"
#include "term/quoting.h"
#include "term/temporal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

constexpr int64_t kAttosecondsPerNanosecond = 1'000'000'000;
// The first seconds of the years 0000 and 10000.
constexpr int64_t kFirstSecond = -62'167'219'200;
constexpr int64_t kEndSecond = 253'402'300'800;

ValueType TypeOfDatatype(std::string_view iri) {
  using enum ValueType;
  if (iri == datatype::kVector) return kVector;
  if (iri == datatype::kGeo) return kGeo;
  if (iri == datatype::kBigFloat) return kBigFloat;
  if (iri == datatype::kPassword) return kPassword;
  if (!iri.starts_with(xsd::kPrefix)) return kDefault;
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, ValueType>>({
      {"dateTime", kDateTime},
      {"date", kDateTime},
      {"gYearMonth", kDateTime},
      {"gYear", kDateTime},
      {"dateTimeStamp", kDateTime},
      {"double", kFloat},
      {"float", kFloat},
      {"decimal", kFloat},
      {"boolean", kBool},
      {"base64Binary", kBinary},
      {"integer", kInt},
      {"long", kInt},
      {"int", kInt},
      {"short", kInt},
      {"byte", kInt},
      {"unsignedLong", kInt},
      {"unsignedInt", kInt},
      {"unsignedShort", kInt},
      {"unsignedByte", kInt},
      {"positiveInteger", kInt},
      {"negativeInteger", kInt},
      {"nonPositiveInteger", kInt},
      {"nonNegativeInteger", kInt},
  });
  for (const auto& [name, type] : kTypes) {
    if (name == iri.substr(xsd::kPrefix.size())) return type;
  }
  return kDefault;
}

Status CannotConvert(Term value, ValueType type, std::string_view why = {}) {
  constexpr size_t kMostQuoted = 80;
  std::string what;
  if (!value.is_literal()) {
    what = "a node";
  } else if (type == ValueType::kPassword || TypeOf(value) == ValueType::kPassword) {
    what = fmt::format("a value of type {}", NameOf(TypeOf(value)));
  } else {
    LexicalBuffer buffer;
    const std::string_view text = Lexical(value, buffer);
    AppendQuoted(Utf8Prefix(text, kMostQuoted), what);
    if (text.size() > kMostQuoted) what += "...";
  }
  return InvalidArgument("cannot convert {} to {}{}{}", what, NameOf(type), why.empty() ? "" : ": ",
                         why);
}

// In this file, a function that returns a Term returns an unbound one if there is no result.

template <class T>
std::optional<T> ReadWholeNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return ParseWhole<T>(text);
}

Term ReadBoolean(std::string_view text) {
  for (const std::string_view word : {"true", "True", "TRUE", "t", "T", "1"}) {
    if (text == word) return Term::Boolean(true);
  }
  for (const std::string_view word : {"false", "False", "FALSE", "f", "F", "0"}) {
    if (text == word) return Term::Boolean(false);
  }
  return {};
}

Term DateTimeTerm(Moment moment, TextArena& arena) {
  if (moment.seconds < kFirstSecond || moment.seconds >= kEndSecond) return {};
  const int64_t nanoseconds = moment.attoseconds / kAttosecondsPerNanosecond;
  if (moment.zone.value_or(0) == 0 && nanoseconds % 1000 == 0) {
    return Term::Signed(Kind::kDateTime, moment.seconds * 1'000'000 + nanoseconds / 1000);
  }
  return ToTerm(Moment{.seconds = moment.seconds,
                       .attoseconds = nanoseconds * kAttosecondsPerNanosecond,
                       .zone = moment.zone.value_or(0)},
                arena);
}

// RFC 3339, which may stop after the year, the month, the day or the seconds.
Term ReadDateTime(std::string_view text, TextArena& arena) {
  using enum MomentType;
  for (const MomentType type : {kDateTime, kDate, kYearMonth, kYear}) {
    if (const auto moment = ParseMoment(text, type)) return DateTimeTerm(*moment, arena);
  }
  return {};
}

StatusOr<Term> FromText(std::string_view text, ValueType type, TextArena& arena) {
  switch (type) {
    case ValueType::kInt: {
      const auto value = ReadWholeNumber<int64_t>(text);
      return value ? Term::Integer(*value) : Term{};
    }
    case ValueType::kFloat: {
      const auto value = ReadWholeNumber<double>(text);
      return value && !std::isnan(*value) ? Term::Double(*value) : Term{};
    }
    case ValueType::kBool:
      return ReadBoolean(text);
    case ValueType::kDateTime:
      return ReadDateTime(text, arena);
    case ValueType::kGeo: {
      HG_ASSIGN_OR_RETURN(const std::string json, NormalizeGeoJson(text));
      return arena.Make(Kind::kTyped, json, datatype::kGeo);
    }
    case ValueType::kPassword: {
      HG_ASSIGN_OR_RETURN(const std::string hash, HashPassword(text));
      return arena.Make(Kind::kTyped, hash, datatype::kPassword);
    }
    case ValueType::kVector: {
      HG_ASSIGN_OR_RETURN(const std::vector<float> vector, ParseVector(text));
      return arena.Make(Kind::kTyped, FormatVector(vector), datatype::kVector);
    }
    case ValueType::kBigFloat: {
      const std::optional<std::string> digits = BigFloat::Normalize(text);
      return digits ? arena.Make(Kind::kTyped, *digits, datatype::kBigFloat) : Term{};
    }
    case ValueType::kBinary:
      return arena.Make(Kind::kTyped, text, datatype::kBinary);
    default:
      return arena.Make(Kind::kString, text);
  }
}

// A literal that is not a string, in the form that its own type stores.
StatusOr<Term> InOwnType(Term value, ValueType type, TextArena& arena) {
  switch (value.kind) {
    case Kind::kLong:
    case Kind::kInt:
      return Term::Integer(value.signed_value());
    case Kind::kDate:
      return DateTimeTerm(MomentOf(value), arena);
    case Kind::kDecimal:
    case Kind::kTyped: {
      LexicalBuffer buffer;
      const std::string_view text = Lexical(value, buffer);
      if (type != ValueType::kPassword || !IsPasswordHash(text)) return FromText(text, type, arena);
      HG_RETURN_IF_ERROR(CheckPasswordCost(text));
      return value;
    }
    default:
      return value;
  }
}

// `number` is a kInteger or a kDouble.
StatusOr<Term> FromNumber(Term number, ValueType type, TextArena& arena) {
  const bool whole = number.kind == Kind::kInteger;
  const double real = whole ? static_cast<double>(number.signed_value()) : number.double_value();
  LexicalBuffer buffer;
  switch (type) {
    case ValueType::kInt:
      if (whole) return number;
      return real >= -0x1p63 && real < 0x1p63 ? Term::Integer(static_cast<int64_t>(real)) : Term{};
    case ValueType::kFloat:
      return Term::Double(real);
    case ValueType::kBool:
      return Term::Boolean(real != 0);
    case ValueType::kDateTime: {
      if (!(std::abs(real) < kEndSecond)) return Term{};
      const double seconds = std::floor(real);
      const auto nanoseconds = static_cast<int64_t>((real - seconds) * 1e9);
      return DateTimeTerm({.seconds = static_cast<int64_t>(seconds),
                           .attoseconds = nanoseconds * kAttosecondsPerNanosecond},
                          arena);
    }
    case ValueType::kBigFloat:
      return FromText(Lexical(number, buffer), type, arena);
    default:
      return Term{};
  }
}

// As seconds since 1970.
Term FromDateTime(Term value, ValueType type) {
  const Moment moment = InstantOf(value);
  const int64_t seconds = moment.seconds - int64_t{moment.zone.value_or(0)} * 60;
  if (type == ValueType::kInt) return Term::Integer(seconds);
  if (type != ValueType::kFloat) return {};
  return Term::Double(static_cast<double>(seconds) +
                      static_cast<double>(moment.attoseconds) / 1e18);
}

StatusOr<Term> FromBigFloat(Term value, ValueType type, TextArena& arena) {
  const std::string_view text = value.text().value();
  if (type == ValueType::kInt && text.find('e') == std::string_view::npos) {
    return FromText(text.substr(0, text.find('.')), type, arena);
  }
  HG_ASSIGN_OR_RETURN(const Term real, FromText(text, ValueType::kFloat, arena));
  return real.bound() ? FromNumber(real, type, arena) : real;
}

// The fewest digits, with an exponent outside [1e-4, 1e6): "1.5E+06".
std::string FloatAsString(double real) {
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real > 0 ? "+Inf" : "-Inf";
  const bool plain = real == 0 || (std::abs(real) >= 1e-4 && std::abs(real) < 1e6);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  LexicalBuffer buffer;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), real, format).ptr);
  std::ranges::replace(text, 'e', 'E');
  return text;
}

StatusOr<Term> ConvertLiteral(Term value, ValueType type, TextArena& arena) {
  using enum ValueType;
  const ValueType own = TypeOf(value);
  if (own == kPassword && type != kPassword) return Term{};
  if (type == kDefault && own == kDefault) return value;
  if (type == kDefault) type = kString;
  if (own == kString && type == kString) return value;
  if (type == kString && value.kind == Kind::kDouble) {
    return arena.Make(Kind::kString, FloatAsString(value.double_value()));
  }
  LexicalBuffer buffer;
  if (own == kString || own == kDefault || own == kBinary || type == kString || type == kBinary) {
    return FromText(Lexical(value, buffer), type, arena);
  }
  // A decimal or a long integer has more digits than its nearest type keeps.
  if (type == kBigFloat && (own == kInt || own == kFloat)) {
    return FromText(Lexical(value, buffer), type, arena);
  }
  HG_ASSIGN_OR_RETURN(value, InOwnType(value, own, arena));
  if (own == type || !value.bound()) return value;
  switch (own) {
    case kInt:
    case kFloat:
      return FromNumber(value, type, arena);
    case kBool:
      if (type == kDateTime) return Term{};
      return FromNumber(Term::Integer(value.boolean() ? 1 : 0), type, arena);
    case kDateTime:
      return FromDateTime(value, type);
    case kBigFloat:
      return FromBigFloat(value, type, arena);
    default:
      return Term{};
  }
}

// The text of a value, and whether JSON takes it without quotes.
struct ReplyText {
  std::string_view text;
  bool bare = false;
};

ReplyText ReplyTextOf(Term value, LexicalBuffer& buffer, TextArena& arena) {
  using enum ValueType;
  const ValueType type = TypeOf(value);
  if (type == kPassword) return {};
  if (type == kString || type == kDefault || type == kBinary) return {Lexical(value, buffer)};
  const StatusOr<Term> stored = InOwnType(value, type, arena);
  if (!stored.ok() || !stored->bound()) return {Lexical(value, buffer)};
  return {Lexical(*stored, buffer), type != kDateTime};
}

}  // namespace

ValueType TypeOf(Term value) {
  switch (value.kind) {
    case Kind::kNode:
    case Kind::kName:
      return ValueType::kUid;
    case Kind::kBoolean:
      return ValueType::kBool;
    case Kind::kInteger:
    case Kind::kLong:
    case Kind::kInt:
      return ValueType::kInt;
    case Kind::kDecimal:
    case Kind::kDouble:
      return ValueType::kFloat;
    case Kind::kDateTime:
    case Kind::kDate:
      return ValueType::kDateTime;
    case Kind::kString:
    case Kind::kLangString:
      return ValueType::kString;
    case Kind::kTyped:
      return TypeOfDatatype(value.text().annotation());
    default:
      return ValueType::kDefault;
  }
}

StatusOr<Term> Convert(Term value, ValueType type, TextArena& arena) {
  if (!value.bound()) return InvalidArgument("there is no value to convert to {}", NameOf(type));
  if (value.is_literal() == (type == ValueType::kUid)) return CannotConvert(value, type);
  if (type == ValueType::kUid) return value;
  StatusOr<Term> result = ConvertLiteral(value, type, arena);
  if (result.ok()) return result->bound() ? result : CannotConvert(value, type);
  if (!absl::IsInvalidArgument(result.status())) return result;
  return CannotConvert(value, type, Message(result.status()));
}

Moment InstantOf(Term date_time) {
  if (date_time.kind != Kind::kTyped) return MomentOf(date_time);
  return ParseMoment(date_time.text().value(), MomentType::kDateTime).value_or(Moment());
}

void AppendDqlJson(Term value, std::string& out) {
  if (value.kind == Kind::kString) return AppendQuoted(value.text().value(), out);
  LexicalBuffer buffer;
  if (value.kind == Kind::kInteger) {
    out += Lexical(value, buffer);
    return;
  }
  TextArena arena;
  const auto [text, bare] = ReplyTextOf(value, buffer, arena);
  if (!bare) return AppendQuoted(text, out);
  if (text == "NaN") {
    out += "null";
  } else if (text.ends_with("INF")) {
    out += text == "INF" ? "1.7976931348623157e308" : "-1.7976931348623157e308";
  } else {
    out += text;
  }
}

void AppendDqlRdf(Term value, std::string& out) {
  LexicalBuffer buffer;
  TextArena arena;
  AppendQuoted(ReplyTextOf(value, buffer, arena).text, out);
}

}  // namespace hopgraph
