#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {
struct Scanned;
}

namespace hopgraph::sparql {

enum class TokenType : uint8_t {
  kEnd,
  kKeyword,  // Or any other bare word.
  kSymbol,
  kIri,
  kPrefixedName,
  kBlankLabel,
  kVariable,
  kParameter,
  kString,
  kLanguageTag,
  kNumber,
};

struct Token {
  TokenType type = TokenType::kEnd;
  std::string_view source;
  // Without delimiters and escapes, and in upper case for a keyword. Where it differs from the
  // source's text, it lasts only until the next token.
  std::string_view value;
  std::string_view qualifier;  // The prefix of a prefixed name, or the datatype of a number.
};

// Reads tokens one at a time. The first error sticks, and every token after it is kEnd, so a parser
// unwinds by itself and checks status() once.
class Lexer {
 public:
  // With `has_parameters`, a name after '$' is a parameter and no variable.
  explicit Lexer(std::string_view text, bool has_parameters = false);
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;

  const Token& token() const { return token_; }
  bool At(TokenType type) const { return token_.type == type; }
  // Tests for a symbol, or for a keyword given in upper case.
  bool At(std::string_view spelling) const { return spelling_ == spelling; }
  bool Accept(std::string_view spelling) {
    if (!At(spelling)) return false;
    Advance();
    return true;
  }
  void Expect(std::string_view spelling) {
    if (!Accept(spelling)) FailExpectingToken(spelling);
  }
  void Advance();

  // Where the current token starts.
  size_t offset() const { return offset_; }
  // Goes back to an earlier offset().
  void Rewind(size_t offset);
  // The text from an earlier offset() up to the current token.
  std::string_view TextSince(size_t offset) const { return text_.substr(offset, offset_ - offset); }

  const Status& status() const { return status_; }
  [[gnu::cold]] void Abort(Status status);
  [[gnu::cold]] void FailAt(size_t offset, std::string_view problem);
  void Fail(std::string_view problem) { FailAt(offset_, problem); }
  [[gnu::cold]] void FailExpecting(std::string_view expected);

 private:
  [[gnu::cold]] void FailExpectingToken(std::string_view spelling);
  void SkipSpace();
  void Take(TokenType type, size_t size, std::string_view value);
  void Take(TokenType type, const Scanned& scanned);
  void TakeSymbol(std::string_view rest);
  void TakeName(std::string_view rest);

  std::string_view text_;
  const bool has_parameters_;
  // If the request has escapes outside strings and IRIs: text_'s bytes, and the request itself.
  std::string decoded_;
  std::string_view written_;
  size_t offset_ = 0;
  size_t next_ = 0;
  Token token_;
  std::string_view spelling_;  // The value of a keyword or symbol; otherwise empty.
  std::array<char, 16> keyword_{};
  std::string scratch_;
  Status status_;
};

}  // namespace hopgraph::sparql
