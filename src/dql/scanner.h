// The terminals of DQL's queries, RDF and schemas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "dql/query.h"

namespace hopgraph::dql {

// The start of `text`, for quoting in a message.
std::string Excerpt(std::string_view text);
// As ParseUnsigned, with a sign.
std::optional<int64_t> ParseSigned(std::string_view text);
// Empty unless all of `text` is a finite number.
std::optional<double> ParseFinite(std::string_view text);

// A cursor that always rests on a terminal, past any blanks and comments. It keeps the first error
// and then acts as if the text had ended, so a parser needs to ask for status() only once.
class Scanner {
 public:
  struct Mark {
    size_t at = 0;
    size_t terminal_end = 0;  // Of the terminal before `at`.
    uint32_t line = 1;
    // The column of an offset on this line, from which later ones are counted.
    uint32_t column = 1;
    size_t column_at = 0;
  };

  // Holds one level of nesting while it lives.
  class Level {
   public:
    explicit Level(Scanner& scanner);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

  explicit Scanner(std::string_view text, uint32_t first_line = 1);

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  bool AtEnd() const { return mark_.at == text_.size(); }
  std::string_view rest() const { return text_.substr(mark_.at); }
  // '\0' at the end.
  char Peek() const { return AtEnd() ? '\0' : text_[mark_.at]; }
  // True if nothing stands between the last terminal and the next.
  bool Adjacent() const { return mark_.at == mark_.terminal_end; }
  uint32_t line() const { return mark_.line; }
  Place place();
  const Mark& mark() const { return mark_; }
  void Rewind(const Mark& mark) {
    if (ok()) mark_ = mark;
  }

  // Moves past a terminal of `size` bytes, which holds no line break, and returns it.
  std::string_view Advance(size_t size) {
    const std::string_view terminal(text_.data() + mark_.at, size);
    mark_.terminal_end = mark_.at += size;
    if (Peek() == ' ') ++mark_.at;
    if (Peek() <= ' ' || Peek() == '#') SkipBlanks();
    return terminal;
  }
  bool Take(char c) {
    if (Peek() != c) return false;
    Advance(1);
    return true;
  }
  bool Take(std::string_view symbol);
  void Expect(char c);
  void ExpectEnd();
  // The condition of a loop over items: takes `close` or finds an error, or else returns true.
  bool Until(char close);
  // After an item of a list: takes a comma, unless `close` comes next.
  void Separator(char close);

  // A word holds letters, digits, "_", "." and "-", and may begin with "~". Empty if none is next.
  std::string_view PeekWord() const;
  // The first character of the terminal after the next word.
  char PeekPastWord();
  // Takes the word if it is `keyword` in any letter case.
  bool TakeKeyword(std::string_view keyword);
  // Takes `keyword` and "(" if both come next.
  bool TakeCall(std::string_view keyword);
  // These fail with "expected `what`". Their results last until the next one is read.
  std::string_view Word(std::string_view what);
  // A word, or anything in angle brackets.
  std::string_view Name(std::string_view what);
  // At its opening quote; returns it unescaped.
  std::string_view Quoted();

  void Fail(std::string_view cause) { FailAt(place(), cause); }
  void FailAt(Place place, std::string_view cause);
  // Fails at an earlier terminal.
  void FailAt(const Mark& mark, std::string_view cause);
  void FailExpecting(std::string_view what);
  void FailTooDeep();

 private:
  void SkipBlanks();
  // Appends the meaning of the escape at `at` to scratch_, and returns its size; 0 after an error.
  size_t Unescape(size_t at);

  std::string_view text_;
  Mark mark_;
  size_t depth_ = 0;
  std::string scratch_;
  Status status_;
};

}  // namespace hopgraph::dql
