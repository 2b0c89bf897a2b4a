#include "sparql/lexer.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/lexical.h"
#include "formats/text_position.h"
#include "sparql/escapes.h"

namespace hopgraph::sparql {
namespace {

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// The size of the VARNAME at the start of `text`.
size_t VariableNameSize(std::string_view text) {
  size_t size = 0;
  while (size < text.size()) {
    if (IsWordCharacter(text[size])) {
      ++size;
      continue;
    }
    if (absl::ascii_isascii(text[size])) break;
    const CodePoint c = DecodeUtf8(text.substr(size));
    if (!(size == 0 ? IsPnCharsU(c.value) : IsPnChars(c.value))) break;
    size += c.size;
  }
  return size;
}

std::string Quote(std::string_view source) {
  constexpr size_t kLongest = 40;
  size_t size = std::min({source.size(), source.find_first_of("\r\n"), kLongest});
  while (size < source.size() && IsContinuationByte(source[size])) ++size;
  return fmt::format("'{}{}'", source.substr(0, size), size < source.size() ? "..." : "");
}

}  // namespace

Lexer::Lexer(std::string_view text, bool has_parameters)
    : text_(WithoutByteOrderMark(text)), has_parameters_(has_parameters) {
  if (const size_t fault = FindInvalidUtf8(text_); fault != std::string_view::npos) {
    FailAt(fault, "the text is not valid UTF-8");
  } else if (std::optional<std::string> decoded = DecodeBareEscapes(text_)) {
    decoded_ = *std::move(decoded);
    written_ = std::exchange(text_, decoded_);
  }
  Advance();
}

void Lexer::Rewind(size_t offset) {
  if (!status_.ok()) return;
  next_ = offset;
  Advance();
}

void Lexer::SkipSpace() {
  while (next_ < text_.size()) {
    const char c = text_[next_];
    if (c == '#') {
      while (next_ < text_.size() && text_[next_] != '\n' && text_[next_] != '\r') ++next_;
    } else if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
      ++next_;
    } else {
      break;
    }
  }
}

void Lexer::Take(TokenType type, size_t size, std::string_view value) {
  token_.type = type;
  token_.source = {text_.data() + offset_, size};
  token_.value = value;
  spelling_ = type == TokenType::kKeyword || type == TokenType::kSymbol ? value : "";
  next_ = offset_ + size;
}

void Lexer::Take(TokenType type, const Scanned& scanned) {
  if (scanned.problem == nullptr) {
    Take(type, scanned.size, scanned.value);
  } else {
    FailAt(offset_ + scanned.size, scanned.problem);
  }
}

void Lexer::TakeSymbol(std::string_view rest) {
  const std::string_view pair = rest.substr(0, 2);
  const bool both =
      pair == "&&" || pair == "||" || pair == "!=" || pair == "<=" || pair == ">=" || pair == "^^";
  const size_t size = both ? 2 : DecodeUtf8(rest).size;
  Take(TokenType::kSymbol, size, rest.substr(0, size));
}

// A prefixed name or a keyword, which start alike.
void Lexer::TakeName(std::string_view rest) {
  if (const size_t prefix = PrefixSize(rest); rest.substr(prefix).starts_with(':')) {
    Scanned local = ScanLocalName(rest.substr(prefix + 1), scratch_);
    local.size += prefix + 1;
    token_.qualifier = rest.substr(0, prefix);
    Take(TokenType::kPrefixedName, local);
    return;
  }
  const size_t size = std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin();
  if (size == 0) {
    TakeSymbol(rest);
    return;
  }
  // No keyword fills the buffer, so a word that is cut short matches none.
  const std::string_view word = rest.substr(0, std::min(size, keyword_.size()));
  std::ranges::transform(word, keyword_.begin(), absl::ascii_toupper);
  Take(TokenType::kKeyword, size, {keyword_.data(), word.size()});
}

void Lexer::Advance() {
  SkipSpace();
  offset_ = next_;
  const std::string_view rest = text_.substr(offset_);
  if (rest.empty()) return Take(TokenType::kEnd, 0, {});
  switch (rest[0]) {
    case '<': {
      const Scanned iri = ScanIriRef(rest, scratch_);
      return iri.problem == nullptr ? Take(TokenType::kIri, iri) : TakeSymbol(rest);
    }
    case '?':
    case '$': {
      const size_t size = VariableNameSize(rest.substr(1));
      const TokenType type =
          has_parameters_ && rest[0] == '$' ? TokenType::kParameter : TokenType::kVariable;
      return size > 0 ? Take(type, size + 1, rest.substr(1, size)) : TakeSymbol(rest);
    }
    case '"':
    case '\'':
      return Take(TokenType::kString, ScanString(rest, scratch_));
    case '@':
      return Take(TokenType::kLanguageTag, ScanLanguageTag(rest));
    case '_':
      return Take(TokenType::kBlankLabel, ScanBlankLabel(rest));
    default:
      break;
  }
  if (absl::ascii_isalpha(rest[0]) || rest[0] == ':' || !absl::ascii_isascii(rest[0])) {
    return TakeName(rest);
  }
  const ScannedNumber number = ScanNumber(rest);
  if (number.size == 0) return TakeSymbol(rest);
  token_.qualifier = number.datatype;
  Take(TokenType::kNumber, number.size, rest.substr(0, number.size));
}

void Lexer::Abort(Status status) {
  status_.Update(std::move(status));
  offset_ = text_.size();
  Take(TokenType::kEnd, 0, {});
}

void Lexer::FailAt(size_t offset, std::string_view problem) {
  if (!status_.ok()) return;
  TextPosition place;
  place.Advance(decoded_.empty() ? text_.substr(0, offset)
                                 : written_.substr(0, OffsetBeforeDecoding(written_, offset)));
  Abort(InvalidArgument("line {}, column {}: {}", place.line, place.column, problem));
}

void Lexer::FailExpecting(std::string_view expected) {
  if (!status_.ok()) return;
  std::string found = At(TokenType::kEnd) ? "the end of the request" : Quote(token_.source);
  if (At(TokenType::kSymbol) && !absl::ascii_isgraph(token_.source[0])) {
    // It may be invisible, as the no-break spaces of text copied from a web page are.
    found += fmt::format(" (U+{:04X})", static_cast<uint32_t>(DecodeUtf8(token_.source).value));
  } else if (At("<")) {
    found += fmt::format(", which starts no IRI ({})",
                         ScanIriRef(text_.substr(offset_), scratch_).problem);
  }
  Fail(fmt::format("expected {}, found {}", expected, found));
}

void Lexer::FailExpectingToken(std::string_view spelling) {
  FailExpecting(absl::ascii_isalpha(spelling[0]) ? std::string(spelling) : Quote(spelling));
}

}  // namespace hopgraph::sparql
