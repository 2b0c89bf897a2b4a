#include "cli/terminal.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cstdint>
#include <cstdio>

#include "base/byte_scan.h"

namespace hopgraph {
namespace {

// Removes the first character and returns it, or one byte and -1 if it is not UTF-8.
int32_t TakeCharacter(std::string_view& text) {
  int32_t character = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &character);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? character : -1;
}

// Removes and returns the start that is printable ASCII, which takes a column for each byte.
std::string_view TakeAscii(std::string_view& text) {
  const std::string_view start =
      text.substr(0, FindByte(text, 0, [](auto c) { return (c < ' ') | (c > '~'); }));
  text.remove_prefix(start.size());
  return start;
}

bool IsControl(int32_t c) {
  const bool line_or_direction = c == 0x61c || c == 0x200e || c == 0x200f ||
                                 (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return c < ' ' || (c >= 0x7f && c <= 0x9f) || line_or_direction;
}

}  // namespace

void AppendPrintable(std::string_view text, std::string& out) {
  for (out += TakeAscii(text); !text.empty(); out += TakeAscii(text)) {
    const char* const start = text.data();
    const int32_t c = TakeCharacter(text);
    if (!IsControl(c) || c == '\t' || c == '\n' || (c == '\r' && text.starts_with('\n'))) {
      out.append(start, text.data());
    } else if (c >= 0) {
      out += fmt::format("\\u{:04X}", c);
    } else {
      out += fmt::format("\\x{:02X}", static_cast<uint8_t>(*start));
    }
  }
}

std::string Printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  AppendPrintable(text, out);
  return out;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = TakeAscii(text).size();
  while (!text.empty()) {
    width += utf8proc_charwidth(TakeCharacter(text));
    width += TakeAscii(text).size();
  }
  return width;
}

std::string_view StartWithin(std::string_view text, size_t width) {
  size_t size = 0;
  size_t taken = 0;
  for (std::string_view rest = text; !rest.empty(); size = text.size() - rest.size()) {
    taken += utf8proc_charwidth(TakeCharacter(rest));
    if (taken > width && size > 0) break;
  }
  return text.substr(0, size);
}

void PrintNote(std::string_view text) { std::fputs((Printable(text) + "\n").c_str(), stderr); }

}  // namespace hopgraph
