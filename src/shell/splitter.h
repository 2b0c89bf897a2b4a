#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_position.h"

namespace hopgraph::shell {

// A statement without its ';', or a line such as "\timing off".
struct Entry {
  std::string text;
  TextPosition start;
  bool is_command = false;
  bool cuts_short = false;  // A command that has come before the ';' of a statement.
};

// Cuts lines into entries. A statement of either language ends at a ';' that stands outside
// brackets, strings, IRIs, regular expressions and comments.
class Splitter {
 public:
  // Takes a line without its end, and returns the entries that end in it.
  std::vector<Entry> Add(std::string_view line);
  // The statement that has begun and not ended. Its text is empty if there is none.
  const Entry& pending() const { return pending_; }

 private:
  Entry TakePending();
  // Returns the offset of the ';' that ends the statement, or npos.
  size_t FindEnd(std::string_view line, size_t at);
  // Returns the offset after the terminal at `at`.
  size_t SkipTerminal(std::string_view line, size_t at);

  Entry pending_;
  uint64_t lines_ = 0;
  int braces_ = 0;
  int parentheses_ = 0;     // Those outside braces.
  std::string long_quote_;  // What will close the open string of several lines.
  char previous_ = '\0';    // The first character of the last terminal.
};

// The entries of a text, and whether the last of them has ended.
struct SplitText {
  std::vector<Entry> entries;
  bool complete = true;
};
SplitText Split(std::string_view text);

}  // namespace hopgraph::shell
