#include "formats/lexical.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>

#include "base/byte_scan.h"
#include "term/iri.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

constexpr bool InRange(char32_t c, char32_t first, char32_t last) {
  return c - first <= last - first;
}

constexpr auto kAsciiPnChars = [] {
  std::array<bool, 256> table{};
  for (char32_t c = 0; c < 0x80; ++c) {
    table[c] = InRange(c | 0x20, 'a', 'z') || InRange(c, '0', '9') || c == '_' || c == '-';
  }
  return table;
}();

Scanned Problem(size_t offset, const char* problem) { return {offset, {}, problem}; }

char At(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\0'; }

size_t SkipDigits(std::string_view text, size_t at) {
  while (absl::ascii_isdigit(At(text, at))) ++at;
  return at;
}

// Passes over PN_CHARS and dots.
size_t SkipNameChars(std::string_view text, size_t at) {
  while (at < text.size()) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (kAsciiPnChars[byte] || byte == '.') {
      ++at;
      continue;
    }
    if (byte < 0x80) break;
    const CodePoint c = DecodeUtf8(text.substr(at));
    if (!IsPnChars(c.value)) break;
    at += c.size;
  }
  return at;
}

// A name never ends with a dot.
size_t BackOverDots(std::string_view text, size_t start, size_t end) {
  while (end > start && text[end - 1] == '.') --end;
  return end;
}

bool StartsWithLabelChar(std::string_view text) {
  const char32_t c = DecodeUtf8(text).value;
  return InRange(c, '0', '9') || IsPnCharsU(c);
}

size_t LanguageTagSize(std::string_view text) {
  size_t at = 0;
  while (absl::ascii_isalpha(At(text, at))) ++at;
  while (at > 0 && At(text, at) == '-' && absl::ascii_isalnum(At(text, at + 1))) {
    for (++at; absl::ascii_isalnum(At(text, at));) ++at;
  }
  return at;
}

// ECHAR or UCHAR.
Scanned ScanStringEscape(std::string_view text, std::string& out) {
  constexpr std::string_view kLetters = "tbnrf\"'\\";
  constexpr std::string_view kMeanings = "\t\b\n\r\f\"'\\";
  const char letter = At(text, 1);
  if (letter == 'u' || letter == 'U') return ScanCodePointEscape(text, out);
  const size_t index = kLetters.find(letter);
  if (index == std::string_view::npos) {
    return Problem(0, "unknown escape; a backslash itself is written \\\\");
  }
  out.push_back(kMeanings[index]);
  return {2};
}

// Collects a terminal's value, copying it only if it holds an escape.
class Unescaper {
 public:
  Unescaper(std::string_view text, size_t start, std::string& scratch)
      : text_(text), start_(start), copied_(start), scratch_(scratch) {}

  // Replaces the escape at `at` with what `decode` appends, and moves `at` past it.
  template <class Decode>
  const char* Replace(size_t& at, Decode decode) {
    if (copied_ == start_) scratch_.clear();
    scratch_.append(text_, copied_, at - copied_);
    const Scanned escape = decode(text_.substr(at), scratch_);
    copied_ = at += escape.size;
    return escape.problem;
  }

  std::string_view ValueUpTo(size_t end) {
    if (copied_ == start_) return {text_.data() + start_, end - start_};
    return scratch_.append(text_, copied_, end - copied_);
  }

 private:
  const std::string_view text_;
  const size_t start_;
  size_t copied_;
  std::string& scratch_;
};

Scanned ScanIriEscape(std::string_view text, std::string& out) {
  const size_t start = out.size();
  const Scanned escape = ScanCodePointEscape(text, out);
  if (escape.problem == nullptr && IsForbiddenInIri(static_cast<uint8_t>(out[start]))) {
    return Problem(0, "this escape stands for a character that an IRI cannot hold");
  }
  return escape;
}

Scanned ScanLocalEscape(std::string_view text, std::string& out) {
  if (std::string_view("_~.-!$&'()*+,;=/?#@%").find(At(text, 1)) == std::string_view::npos) {
    return Problem(0, "this character cannot be escaped in a prefixed name");
  }
  out.push_back(text[1]);
  return {2};
}

}  // namespace

CodePoint DecodeUtf8(std::string_view text) {
  if (text.empty()) return {};
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return {first, 1};
  const size_t size = std::min<size_t>(std::countl_one(first), text.size());
  char32_t value = first & (0x7f >> size);
  for (size_t i = 1; i < size; ++i) value = value << 6 | (text[i] & 0x3f);
  return {value, size};
}

void AppendUtf8(char32_t code_point, std::string& out) {
  if (code_point < 0x80) {
    out.push_back(static_cast<char>(code_point));
    return;
  }
  const int tail = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(0xff80 >> tail | code_point >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) {
    out.push_back(static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3f)));
  }
}

bool IsPnCharsBase(char32_t c) {
  if (c < 0xc0) return InRange(c | 0x20, 'a', 'z');
  if (c <= 0x1fff) return c != 0xd7 && c != 0xf7 && c != 0x37e && !InRange(c, 0x300, 0x36f);
  return InRange(c, 0x200c, 0x200d) || InRange(c, 0x2070, 0x218f) || InRange(c, 0x2c00, 0x2fef) ||
         InRange(c, 0x3001, 0xd7ff) || InRange(c, 0xf900, 0xfdcf) || InRange(c, 0xfdf0, 0xfffd) ||
         InRange(c, 0x10000, 0xeffff);
}

bool IsPnCharsU(char32_t c) { return c == '_' || IsPnCharsBase(c); }

bool IsPnChars(char32_t c) {
  if (c < 0x80) return kAsciiPnChars[c];
  return IsPnCharsBase(c) || c == 0xb7 || InRange(c, 0x300, 0x36f) || InRange(c, 0x203f, 0x2040);
}

Scanned ScanCodePointEscape(std::string_view text, std::string& out) {
  const char letter = At(text, 1);
  const size_t size = letter == 'u' ? 6 : 10;
  uint32_t value = 0;
  if ((letter != 'u' && letter != 'U') || text.size() < size ||
      std::from_chars(text.data() + 2, text.data() + size, value, 16).ptr != text.data() + size) {
    return Problem(0, "expected \\u and 4 hexadecimal digits, or \\U and 8");
  }
  if (InRange(value, 0xd800, 0xdfff)) {
    return Problem(0, "a surrogate is not a character; write the whole code point with \\U");
  }
  if (value > 0x10ffff) return Problem(0, "this escape is beyond the last code point, U+10FFFF");
  AppendUtf8(value, out);
  return {size};
}

Scanned ScanIriRef(std::string_view text, std::string& scratch) {
  Unescaper value(text, 1, scratch);
  for (size_t at = 1;;) {
    at = FindByte(text, at, kIsForbiddenInIri);
    const char c = At(text, at);
    if (c == '>') return {at + 1, value.ValueUpTo(at)};
    if (at == text.size() || c == '\n' || c == '\r')
      return Problem(at, "expected '>' to end the IRI");
    if (c == ' ') return Problem(at, "an IRI cannot hold a space; write it as %20");
    if (c != '\\') return Problem(at, "an IRI cannot hold this character; percent-encode it");
    if (const char* problem = value.Replace(at, ScanIriEscape)) return Problem(at, problem);
  }
}

Scanned ScanString(std::string_view text, std::string& scratch) {
  const char quote = text[0];
  const auto three_quotes_at = [&](size_t at) {
    return At(text, at + 1) == quote && At(text, at + 2) == quote;
  };
  const auto is_special = [mark = static_cast<uint8_t>(quote)](auto c) {
    return (c == mark) | (c == '\\') | kIsLineBreak(c);
  };
  const size_t quotes = three_quotes_at(0) ? 3 : 1;
  Unescaper value(text, quotes, scratch);
  for (size_t at = quotes;;) {
    at = FindByte(text, at, is_special);
    if (at == text.size()) return Problem(at, "the string has no closing quote");
    if (text[at] == '\\') {
      if (const char* problem = value.Replace(at, ScanStringEscape)) return Problem(at, problem);
    } else if (text[at] == quote && (quotes == 1 || three_quotes_at(at))) {
      return {at + quotes, value.ValueUpTo(at)};
    } else if (quotes == 1) {
      return Problem(at, "the string has no closing quote on its line");
    } else {
      ++at;
    }
  }
}

Scanned ScanLanguageTag(std::string_view text) {
  const size_t size = LanguageTagSize(text.substr(1));
  if (size == 0) return Problem(1, "expected a language tag after '@'");
  return {1 + size, text.substr(1, size)};
}

bool IsLanguageTag(std::string_view tag) {
  return !tag.empty() && LanguageTagSize(tag) == tag.size();
}

Scanned ScanBlankLabel(std::string_view text) {
  if (At(text, 1) != ':') return Problem(1, "expected ':' after '_'");
  if (!StartsWithLabelChar(text.substr(2))) return Problem(2, "expected a blank node label");
  const size_t end = BackOverDots(text, 2, SkipNameChars(text, 2));
  return {end, text.substr(2, end - 2)};
}

size_t PrefixSize(std::string_view text) {
  if (!IsPnCharsBase(DecodeUtf8(text).value)) return 0;
  return BackOverDots(text, 0, SkipNameChars(text, 0));
}

Scanned ScanLocalName(std::string_view text, std::string& scratch) {
  const char first = At(text, 0);
  if (!StartsWithLabelChar(text) && first != ':' && first != '%' && first != '\\') return {};
  Unescaper value(text, 0, scratch);
  for (size_t at = 0;;) {
    const size_t run = at;
    at = SkipNameChars(text, at);
    const char c = At(text, at);
    if (c == ':') {
      ++at;
    } else if (c == '%') {
      if (!absl::ascii_isxdigit(At(text, at + 1)) || !absl::ascii_isxdigit(At(text, at + 2))) {
        return Problem(at, "expected two hexadecimal digits after '%'");
      }
      at += 3;
    } else if (c == '\\') {
      if (const char* problem = value.Replace(at, ScanLocalEscape)) return Problem(at, problem);
    } else {
      at = BackOverDots(text, run, at);
      return {at, value.ValueUpTo(at)};
    }
  }
}

ScannedNumber ScanNumber(std::string_view text) {
  const auto skip_sign = [text](size_t at) {
    return At(text, at) == '+' || At(text, at) == '-' ? at + 1 : at;
  };
  const size_t start = skip_sign(0);
  const size_t point = SkipDigits(text, start);
  const size_t end = At(text, point) == '.' ? SkipDigits(text, point + 1) : point;
  const bool has_fraction = end > point + 1;
  if (point == start && !has_fraction) return {};
  if (absl::ascii_tolower(At(text, end)) == 'e') {
    const size_t exponent = skip_sign(end + 1);
    if (const size_t last = SkipDigits(text, exponent); last > exponent)
      return {last, xsd::kDouble};
  }
  return has_fraction ? ScannedNumber{end, xsd::kDecimal} : ScannedNumber{point, xsd::kInteger};
}

}  // namespace hopgraph
