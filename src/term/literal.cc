// The printed forms decide which literals take a typed kind, so they are part of the disk format.
#include "term/literal.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <iterator>

#include "term/quoting.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kMillion = 1'000'000;
constexpr size_t kFractionDigits = 6;
constexpr size_t kDateSize = 10;     // 2000-01-01
constexpr size_t kSecondsSize = 19;  // 2000-01-01T00:00:00

char* WriteText(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* WriteDigits(char* out, uint64_t value, size_t digits) {
  for (size_t i = digits; i-- > 0; value /= 10) out[i] = static_cast<char>('0' + value % 10);
  return out + digits;
}

char* WriteFraction(char* out, uint64_t millionths) {
  if (millionths == 0) return out;
  *out = '.';
  out = WriteDigits(out + 1, millionths, kFractionDigits);
  while (out[-1] == '0') --out;
  return out;
}

char* WriteDecimal(char* out, char* end, int64_t millionths) {
  auto magnitude = static_cast<uint64_t>(millionths);
  if (millionths < 0) {
    *out++ = '-';
    magnitude = -magnitude;
  }
  return WriteFraction(std::to_chars(out, end, magnitude / kMillion).ptr, magnitude % kMillion);
}

char* WriteDouble(char* out, char* end, double value) {
  if (std::isnan(value)) return WriteText(out, "NaN");
  if (std::isinf(value)) return WriteText(out, value < 0 ? "-INF" : "INF");
  const double magnitude = std::abs(value);
  if (magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e16)) {
    return std::to_chars(out, end, value, std::chars_format::fixed).ptr;
  }
  // XML Schema's canonical form: "1e+20" becomes "1.0E20".
  char* const last = std::to_chars(out, end, value, std::chars_format::scientific).ptr;
  char* mark = std::find(out, last, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), last, exponent);
  if (std::find(out, mark, '.') == mark) mark = WriteText(mark, ".0");
  *mark = 'E';
  return std::to_chars(mark + 1, end, exponent).ptr;
}

char* WriteField(char* out, char separator, uint64_t value) {
  *out = separator;
  return WriteDigits(out + 1, value, 2);
}

char* WriteDate(char* out, chrono::sys_days days) {
  const chrono::year_month_day date(days);
  out = WriteDigits(out, static_cast<int>(date.year()), 4);
  out = WriteField(out, '-', static_cast<unsigned>(date.month()));
  return WriteField(out, '-', static_cast<unsigned>(date.day()));
}

char* WriteDateTime(char* out, int64_t microseconds) {
  const chrono::microseconds instant(microseconds);
  const chrono::days whole_day(1);
  // Not by subtracting the day, whose start may lie below the range of the count.
  const chrono::hh_mm_ss time((instant % whole_day + whole_day) % whole_day);
  const chrono::sys_days day(chrono::floor<chrono::days>(instant));
  out = WriteField(WriteDate(out, day), 'T', time.hours().count());
  out = WriteField(out, ':', time.minutes().count());
  out = WriteField(out, ':', time.seconds().count());
  return WriteText(WriteFraction(out, time.subseconds().count()), "Z");
}

// The Guess functions return the only typed term that could print as `text`, or any other term if
// there is none. MakeLiteral prints the guess to find out.

int64_t ReadDigits(std::string_view digits) {
  int64_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit & 0xf);
  return value;
}

int64_t ReadMillionths(std::string_view fraction) {
  int64_t value = ReadDigits(fraction.substr(0, kFractionDigits));
  for (size_t i = fraction.size(); i < kFractionDigits; ++i) value *= 10;
  return value;
}

template <class T>
T ReadNumber(std::string_view text) {
  T value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

Term GuessDecimal(std::string_view text) {
  const size_t point = std::min(text.find('.'), text.size());
  const int64_t fraction = point < text.size() ? ReadMillionths(text.substr(point + 1)) : 0;
  const __int128_t millionths = __int128_t{ReadNumber<int64_t>(text)} * kMillion +
                                (text.starts_with('-') ? -fraction : fraction);
  return Term::Signed(Kind::kDecimal, static_cast<int64_t>(millionths));
}

// The day that `text` starts with.
int64_t ReadDay(std::string_view text) {
  const chrono::year_month_day date(chrono::year(static_cast<int>(ReadDigits(text.substr(0, 4)))),
                                    chrono::month(ReadDigits(text.substr(5, 2))),
                                    chrono::day(ReadDigits(text.substr(8, 2))));
  if (!date.ok()) return 0;
  return chrono::sys_days(date).time_since_epoch().count();
}

Term GuessDateTime(std::string_view text) {
  if (text.size() <= kSecondsSize || text.back() != 'Z') return {};
  const int64_t hours = ReadDay(text) * 24 + ReadDigits(text.substr(11, 2));
  const int64_t seconds =
      (hours * 60 + ReadDigits(text.substr(14, 2))) * 60 + ReadDigits(text.substr(17, 2));
  text.remove_suffix(1);
  const int64_t fraction =
      text.size() > kSecondsSize ? ReadMillionths(text.substr(kSecondsSize + 1)) : 0;
  return Term::Signed(Kind::kDateTime, seconds * kMillion + fraction);
}

Term Guess(std::string_view text, std::string_view datatype) {
  if (datatype == xsd::kInteger) return Term::Integer(ReadNumber<int64_t>(text));
  if (datatype == xsd::kLong) return Term::Signed(Kind::kLong, ReadNumber<int64_t>(text));
  if (datatype == xsd::kInt) return Term::Signed(Kind::kInt, ReadNumber<int32_t>(text));
  if (datatype == xsd::kDecimal) return GuessDecimal(text);
  if (datatype == xsd::kDouble) return Term::Double(ReadNumber<double>(text));
  if (datatype == xsd::kDateTime) return GuessDateTime(text);
  if (datatype == xsd::kBoolean) return Term::Boolean(text == "true");
  if (datatype == xsd::kDate && text.size() == kDateSize) {
    return Term::Signed(Kind::kDate, ReadDay(text));
  }
  return {};
}

void AppendIri(std::string_view iri, std::string& out) {
  out += '<';
  out += iri;
  out += '>';
}

}  // namespace

Term MakeLiteral(std::string_view lexical, std::string_view datatype, TextArena& arena) {
  if (datatype.empty() || datatype == xsd::kString) return arena.Make(Kind::kString, lexical);
  LexicalBuffer buffer;
  const Term guess = Guess(lexical, datatype);
  if (guess.bound() && Lexical(guess, buffer) == lexical) return guess;
  return arena.Make(Kind::kTyped, lexical, datatype);
}

std::string_view Lexical(Term term, LexicalBuffer& buffer) {
  if (HasText(term.kind)) return term.text().value();
  char* const out = buffer.data();
  char* const end = out + buffer.size();
  switch (term.kind) {
    case Kind::kBoolean:
      return term.boolean() ? "true" : "false";
    case Kind::kInteger:
    case Kind::kLong:
    case Kind::kInt:
      return {out, std::to_chars(out, end, term.signed_value()).ptr};
    case Kind::kDecimal:
      return {out, WriteDecimal(out, end, term.signed_value())};
    case Kind::kDouble:
      return {out, WriteDouble(out, end, term.double_value())};
    case Kind::kDateTime:
      return {out, WriteDateTime(out, term.signed_value())};
    case Kind::kDate:
      return {out, WriteDate(out, chrono::sys_days(chrono::days(term.signed_value())))};
    default:
      return {};
  }
}

std::string_view Datatype(Term literal) {
  switch (literal.kind) {
    case Kind::kBoolean:
      return xsd::kBoolean;
    case Kind::kInteger:
      return xsd::kInteger;
    case Kind::kLong:
      return xsd::kLong;
    case Kind::kInt:
      return xsd::kInt;
    case Kind::kDecimal:
      return xsd::kDecimal;
    case Kind::kDouble:
      return xsd::kDouble;
    case Kind::kDateTime:
      return xsd::kDateTime;
    case Kind::kDate:
      return xsd::kDate;
    case Kind::kString:
      return xsd::kString;
    case Kind::kLangString:
      return rdf::kLangString;
    case Kind::kTyped:
      return literal.text().annotation();
    default:
      return {};
  }
}

std::string ToString(Term term) {
  std::string text;
  AppendNTriples(term, text);
  return text;
}

void AppendNTriples(Term term, std::string& out) {
  LexicalBuffer buffer;
  if (!term.bound()) {
    out += "UNDEF";
  } else if (term.kind == Kind::kNode) {
    fmt::format_to(std::back_inserter(out), "{:#x}", term.payload);
  } else if (term.kind == Kind::kDigest) {
    out += "digest:";
    for (const char byte : term.text().value()) {
      fmt::format_to(std::back_inserter(out), "{:02x}", static_cast<unsigned char>(byte));
    }
  } else if (term.is_blank_name()) {
    out += term.text().value();
  } else if (term.kind == Kind::kName) {
    AppendIri(term.text().value(), out);
  } else {
    AppendQuoted(Lexical(term, buffer), out);
    if (term.kind == Kind::kLangString) {
      out += '@';
      out += term.text().annotation();
    } else if (term.kind != Kind::kString) {
      out += "^^";
      AppendIri(Datatype(term), out);
    }
  }
}

}  // namespace hopgraph
