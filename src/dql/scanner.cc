#include "dql/scanner.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/byte_scan.h"
#include "base/text.h"
#include "dql/size_limits.h"
#include "formats/lexical.h"

namespace hopgraph::dql {

std::string Excerpt(std::string_view text) {
  constexpr size_t kMostBytes = 80;
  if (text.size() <= kMostBytes) return std::string(text);
  return fmt::format("{}...", Utf8Prefix(text, kMostBytes));
}

std::optional<int64_t> ParseSigned(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<uint64_t> size = ParseUnsigned(text);
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  if (!size || *size > kLargest + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - *size : *size);
}

std::optional<double> ParseFinite(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> value = ParseWhole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

Scanner::Level::Level(Scanner& scanner) : scanner_(scanner) {
  if (++scanner_.depth_ > kMaxDepth) scanner_.FailTooDeep();
}

Scanner::Scanner(std::string_view text, uint32_t first_line) : text_(WithoutByteOrderMark(text)) {
  mark_.line = first_line;
  if (const size_t bad = FindInvalidUtf8(text_); bad != std::string_view::npos) {
    FailAt(PlaceAfter(text_.substr(0, bad), first_line), "this is not valid UTF-8");
  }
  SkipBlanks();
}

Place Scanner::place() {
  for (; mark_.column_at < mark_.at; ++mark_.column_at) {
    if (!IsContinuationByte(text_[mark_.column_at])) ++mark_.column;
  }
  return {mark_.line, mark_.column};
}

void Scanner::SkipBlanks() {
  while (true) {
    const char c = Peek();
    if (c == ' ' || c == '\t') {
      ++mark_.at;
    } else if (c == '\n' || c == '\r') {
      mark_.column_at = mark_.at = SkipLineBreak(text_, mark_.at);
      mark_.column = 1;
      ++mark_.line;
    } else if (c == '#') {
      mark_.at = FindByte(text_, mark_.at, kIsLineBreak);
    } else {
      return;
    }
  }
}

bool Scanner::Take(std::string_view symbol) {
  if (!rest().starts_with(symbol)) return false;
  Advance(symbol.size());
  return true;
}

void Scanner::Expect(char c) {
  if (!Take(c)) FailExpecting(fmt::format("'{}'", c));
}

void Scanner::ExpectEnd() {
  if (!AtEnd()) FailExpecting("nothing more");
}

bool Scanner::Until(char close) {
  if (!AtEnd()) return !Take(close);
  Expect(close);
  return false;
}

void Scanner::Separator(char close) {
  if (Peek() != close && !Take(',')) FailExpecting(fmt::format("',' or '{}'", close));
}

std::string_view Scanner::PeekWord() const {
  const std::string_view text = rest();
  size_t size = text.starts_with('~') ? 1 : 0;
  while (size < text.size()) {
    const char c = text[size];
    if (absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-') {
      ++size;
      continue;
    }
    if (absl::ascii_isascii(c)) break;
    const CodePoint next = DecodeUtf8(text.substr(size));
    if (!IsPnChars(next.value)) break;
    size += next.size;
  }
  return text.substr(0, size);
}

char Scanner::PeekPastWord() {
  const Mark start = mark_;
  Advance(PeekWord().size());
  const char next = Peek();
  mark_ = start;
  return next;
}

bool Scanner::TakeKeyword(std::string_view keyword) {
  if (!EqualsIgnoringCase(PeekWord(), keyword)) return false;
  Advance(keyword.size());
  return true;
}

bool Scanner::TakeCall(std::string_view keyword) {
  const Mark start = mark_;
  if (TakeKeyword(keyword) && Take('(')) return true;
  mark_ = start;
  return false;
}

std::string_view Scanner::Word(std::string_view what) {
  const size_t size = PeekWord().size();
  if (size == 0) FailExpecting(what);
  return Advance(size);
}

std::string_view Scanner::Name(std::string_view what) {
  if (Peek() != '<') return Word(what);
  const Scanned name = ScanIriRef(rest(), scratch_);
  if (name.problem != nullptr) {
    mark_.at += name.size;
    Fail(name.problem);
    return {};
  }
  if (name.value.empty()) {
    Fail(fmt::format("expected {} between '<' and '>'", what));
    return {};
  }
  Advance(name.size);
  return name.value;
}

std::string_view Scanner::Quoted() {
  const size_t start = mark_.at + 1;
  size_t copied = start;
  for (size_t at = start;;) {
    at = FindByte(text_, at, [](auto c) { return (c == '"') | (c == '\\') | kIsLineBreak(c); });
    if (at == text_.size() || kIsLineBreak(text_[at]) != 0) {
      Fail("the string has no closing quote on its line");
      return {};
    }
    const std::string_view run = text_.substr(copied, at - copied);
    if (text_[at] == '"') {
      const std::string_view value = copied == start ? run : scratch_.append(run);
      if (copied != start && FindInvalidUtf8(value) != std::string_view::npos) {
        Fail("the string's escapes do not give valid UTF-8");
        return {};
      }
      Advance(at + 1 - mark_.at);
      return value;
    }
    if (copied == start) scratch_.clear();
    scratch_.append(run);
    const size_t size = Unescape(at);
    if (size == 0) return {};
    copied = at += size;
  }
}

size_t Scanner::Unescape(size_t at) {
  constexpr std::string_view kLetters = "abfnrtv\"'\\";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\"'\\";
  const std::string_view escape = text_.substr(at);
  const char letter = escape.size() > 1 ? escape[1] : '\0';
  const char* problem = R"(unknown escape; a backslash itself is written \\)";
  if (const size_t index = kLetters.find(letter); index != std::string_view::npos) {
    scratch_.push_back(kMeanings[index]);
    return 2;
  }
  if (letter == 'u' || letter == 'U') {
    const Scanned scanned = ScanCodePointEscape(escape, scratch_);
    if (scanned.problem == nullptr) return scanned.size;
    problem = scanned.problem;
  } else if (letter == 'x' && escape.size() >= 4) {
    if (const std::optional<uint8_t> byte = ParseWhole<uint8_t>(escape.substr(2, 2), 16)) {
      scratch_.push_back(static_cast<char>(*byte));
      return 4;
    }
  }
  mark_.at = at;
  Fail(problem);
  return 0;
}

void Scanner::FailAt(Place place, std::string_view cause) {
  if (ok()) status_ = ErrorAt(place, cause);
  mark_.column_at = mark_.at = text_.size();
}

void Scanner::FailAt(const Mark& mark, std::string_view cause) {
  Rewind(mark);
  Fail(cause);
}

void Scanner::FailExpecting(std::string_view what) {
  const std::string_view word = PeekWord();
  Fail(word.empty() ? ExpectedButFound(what, rest())
                    : fmt::format("expected {}, found '{}'", what, Excerpt(word)));
}

void Scanner::FailTooDeep() {
  Fail(fmt::format("nesting is deeper than the limit of {}", kMaxDepth));
}

}  // namespace hopgraph::dql
