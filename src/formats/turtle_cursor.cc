#include "formats/turtle_cursor.h"

#include "base/byte_scan.h"

namespace hopgraph {

TurtleCursor::TurtleCursor(ByteSource& source, const ReadOptions& options)
    : options_(options), chunks_(source, options.chunk_bytes, [](std::string_view text) {
        return CutAfterLastOf(text, " \t\n\r");
      }) {}

Status TurtleCursor::TakeString(std::string& value) {
  Scanned string = ScanString(rest(), value);
  while (string.problem != nullptr && string.size == rest().size()) {
    if (!Refill()) return Error(string.problem);
    string = ScanString(rest(), value);
  }
  HG_RETURN_IF_ERROR(Take(string));
  if (string.value.data() != value.data()) value = string.value;
  return OkStatus();
}

Status TurtleCursor::Error(std::string_view cause, size_t ahead) const {
  if (!status_.ok()) return status_;
  TextPosition position = start_;
  position.Advance(text_.substr(0, at_ + ahead));
  return FatalSyntaxError(options_, position, cause);
}

Status TurtleCursor::Expected(std::string_view what) const {
  return Error(ExpectedButFound(what, rest()));
}

char TurtleCursor::SkipSpace() {
  bool in_comment = false;
  while (at_ < text_.size() || Refill()) {
    const char c = text_[at_];
    if (in_comment || c == '#') {
      at_ = FindByte(text_, at_, kIsLineBreak);
      in_comment = at_ == text_.size();
    } else if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
      ++at_;
    } else {
      return c;
    }
  }
  return '\0';
}

bool TurtleCursor::Refill() {
  if (!status_.ok() || chunks_.exhausted()) return false;
  const size_t keep = rest().size();
  start_.Advance(text_.substr(0, at_));
  at_ = 0;
  status_ = ReadError(options_.document_name, start_, chunks_.Next(bytes_, keep));
  text_ = AsText(bytes_);
  if (status_.ok()) {
    const size_t bad = FindInvalidUtf8(text_);
    if (bad == std::string_view::npos) return text_.size() > keep;
    status_ = Error(kNotUtf8, bad);
  }
  text_ = {};
  return false;
}

}  // namespace hopgraph
