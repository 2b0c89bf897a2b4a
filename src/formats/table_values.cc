#include "formats/table_values.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "formats/lexical.h"
#include "formats/table_rows.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

constexpr std::string_view kDateShape = "0000-00-00";
constexpr std::string_view kTimeShape = "00:00:00";

// In `shape`, a zero stands for any digit.
bool HasShape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char c, char wanted) {
    return wanted == '0' ? absl::ascii_isdigit(c) : c == wanted;
  });
}

Term DateLiteral(std::string_view text, TextArena& arena) {
  if (!HasShape(text, kDateShape)) return {};
  const Term date = MakeLiteral(text, xsd::kDate, arena);
  return date.kind == Kind::kDate ? date : Term();
}

// Accepts "Z", "+01:00", "+0100" and "+01", and appends the spelling that XSD wants.
bool AppendZone(std::string_view zone, std::string& out) {
  if (zone.empty() || zone == "Z") {
    out += zone;
    return true;
  }
  const std::string_view digits = zone.substr(1);
  const bool has_minutes = HasShape(digits, "00:00") || HasShape(digits, "0000");
  if ((zone[0] != '+' && zone[0] != '-') || (!has_minutes && !HasShape(digits, "00"))) return false;
  const std::string_view hours = digits.substr(0, 2);
  const std::string_view minutes = has_minutes ? digits.substr(digits.size() - 2) : "00";
  out.append(zone.substr(0, 3)).append(":").append(minutes);
  return minutes < "60" && (hours < "14" || (hours == "14" && minutes == "00"));
}

Term DateTimeLiteral(std::string_view text, std::string& scratch, TextArena& arena) {
  constexpr size_t kMark = kDateShape.size();
  size_t end = kMark + 1 + kTimeShape.size();
  if (text.size() < end || (text[kMark] != 'T' && text[kMark] != ' ')) return {};
  const std::string_view time = text.substr(kMark + 1, kTimeShape.size());
  if (!HasShape(time, kTimeShape) || time >= "24" || time[3] > '5' || time[6] > '5' ||
      !DateLiteral(text.substr(0, kMark), arena).bound()) {
    return {};
  }
  if (end + 1 < text.size() && text[end] == '.' && absl::ascii_isdigit(text[end + 1])) {
    for (++end; end < text.size() && absl::ascii_isdigit(text[end]);) ++end;
  }
  scratch = text.substr(0, end);
  scratch[kMark] = 'T';
  return AppendZone(text.substr(end), scratch) ? MakeLiteral(scratch, xsd::kDateTime, arena)
                                               : Term();
}

// The datatype of a number that is all of `text`, or nothing.
std::string_view NumberDatatype(std::string_view text) {
  const ScannedNumber number = ScanNumber(text);
  return number.size == text.size() ? number.datatype : std::string_view();
}

// False for what is more likely a code than a quantity: 007, +4930123, 12E4.
bool IsPlainNumber(std::string_view text, std::string_view datatype) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (!absl::ascii_isdigit(text[0])) return false;
  if (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) return false;
  return datatype != xsd::kDouble || text.find_first_of(".+-") != std::string_view::npos;
}

Term InferLiteral(std::string_view text, std::string& scratch, TextArena& arena) {
  if (const std::string_view datatype = NumberDatatype(text); !datatype.empty()) {
    if (IsPlainNumber(text, datatype)) return MakeLiteral(text, datatype, arena);
  } else if (text.size() >= kDateShape.size() && text[4] == '-') {
    const Term time = text.size() == kDateShape.size() ? DateLiteral(text, arena)
                                                       : DateTimeLiteral(text, scratch, arena);
    if (time.bound()) return time;
  } else if (text == "true" || text == "TRUE" || text == "false" || text == "FALSE") {
    return Term::Boolean(text[0] == 't' || text[0] == 'T');
  }
  return arena.Make(Kind::kString, text);
}

Term BooleanLiteral(std::string_view text) {
  const auto is = [text](std::string_view word) { return EqualsIgnoringCase(text, word); };
  if (is("true") || is("1")) return Term::Boolean(true);
  return is("false") || is("0") ? Term::Boolean(false) : Term();
}

Term NumberLiteral(std::string_view text, CellType type, TextArena& arena) {
  if (type == CellType::kInteger) text = WithoutPointZero(text);
  const std::string_view found = NumberDatatype(text);
  if (type == CellType::kDouble) {
    const bool valid = !found.empty() || text == "NaN" || text == "INF" || text == "-INF";
    return valid ? MakeLiteral(text, xsd::kDouble, arena) : Term();
  }
  const std::string_view wanted = type == CellType::kInteger ? xsd::kInteger : xsd::kDecimal;
  return found == xsd::kInteger || found == wanted ? MakeLiteral(text, wanted, arena) : Term();
}

}  // namespace

std::optional<CellType> ValueTypeOfName(std::string_view name) {
  using enum CellType;
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, CellType>>({{"string", kString},
                                                            {"char", kString},
                                                            {"integer", kInteger},
                                                            {"int", kInteger},
                                                            {"long", kInteger},
                                                            {"short", kInteger},
                                                            {"byte", kInteger},
                                                            {"decimal", kDecimal},
                                                            {"double", kDouble},
                                                            {"float", kDouble},
                                                            {"boolean", kBoolean},
                                                            {"date", kDate},
                                                            {"datetime", kDateTime},
                                                            {"localdatetime", kDateTime}});
  for (const auto& [known, type] : kNames) {
    if (known == name) return type;
  }
  return std::nullopt;
}

std::string_view DescribeValueType(CellType type) {
  switch (type) {
    case CellType::kInteger:
      return "an integer such as -12";
    case CellType::kDecimal:
      return "a decimal number such as 1.5";
    case CellType::kDouble:
      return "a number such as 1.5 or 2e-3";
    case CellType::kBoolean:
      return "true or false";
    case CellType::kDate:
      return "a date such as 2024-01-31";
    case CellType::kDateTime:
      return "a date and time such as 2024-01-31T23:59:00Z";
    default:
      return "text";
  }
}

std::string_view WithoutPointZero(std::string_view text) {
  if (!text.ends_with(".0")) return text;
  const std::string_view whole = text.substr(0, text.size() - 2);
  return NumberDatatype(whole) == xsd::kInteger ? whole : text;
}

Term MakeCellLiteral(std::string_view text, CellType type, std::string& scratch, TextArena& arena) {
  switch (type) {
    case CellType::kInferred:
      return InferLiteral(text, scratch, arena);
    case CellType::kString:
      return arena.Make(Kind::kString, text);
    case CellType::kBoolean:
      return BooleanLiteral(TrimSpaces(text));
    case CellType::kDate:
      return DateLiteral(TrimSpaces(text), arena);
    case CellType::kDateTime:
      return DateTimeLiteral(TrimSpaces(text), scratch, arena);
    default:
      return NumberLiteral(TrimSpaces(text), type, arena);
  }
}

}  // namespace hopgraph
