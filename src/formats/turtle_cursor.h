#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "formats/chunk_reader.h"
#include "formats/lexical.h"
#include "formats/rdf_reader.h"
#include "formats/text_position.h"

namespace hopgraph {

// A place in a Turtle or TriG document, of which one chunk is in memory. Chunks end after white
// space, so every terminal but a string lies whole in rest(). Peek and TakeString may move on to
// the next chunk, which ends the life of views into this one.
//
// Unreadable input looks like the end of the document; status() and every error then tell why.
class TurtleCursor {
 public:
  TurtleCursor(ByteSource& source, const ReadOptions& options);

  // Skips white space and comments and returns the next byte, or NUL at the end.
  char Peek() {
    if (at_ < text_.size() && text_[at_] == ' ') ++at_;
    if (at_ < text_.size() && text_[at_] > '#') return text_[at_];
    return SkipSpace();
  }
  bool AtEnd() { return Peek() == '\0' && at_ == text_.size(); }
  std::string_view rest() const { return {text_.data() + at_, text_.size() - at_}; }
  void Skip(size_t bytes) { at_ += bytes; }
  bool TakeIf(char mark) {
    if (Peek() != mark) return false;
    ++at_;
    return true;
  }
  // Moves past a terminal that was scanned at rest(), or reports its problem.
  Status Take(const Scanned& terminal) {
    if (terminal.problem != nullptr) return Error(terminal.problem, terminal.size);
    at_ += terminal.size;
    return OkStatus();
  }
  // Moves past the string that starts here.
  Status TakeString(std::string& value);

  const Status& status() const { return status_; }
  // A syntax error, `ahead` bytes from here.
  [[gnu::cold]] Status Error(std::string_view cause, size_t ahead = 0) const;
  [[gnu::cold]] Status Expected(std::string_view what) const;

 private:
  char SkipSpace();
  // Extends rest() with the next chunk, or returns false.
  bool Refill();

  const ReadOptions& options_;
  ChunkReader chunks_;
  Buffer<char> bytes_;
  std::string_view text_;
  size_t at_ = 0;
  TextPosition start_;  // Of text_.
  Status status_;
};

}  // namespace hopgraph
