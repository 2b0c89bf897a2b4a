// Showing text that others wrote.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hopgraph {

// Replaces what could drive a terminal or reorder a line with escapes such as \u001B: control
// characters other than tabs and line ends, bidirectional controls, and bytes that are not UTF-8.
std::string Printable(std::string_view text);
void AppendPrintable(std::string_view text, std::string& out);

// The columns that printable text takes.
size_t DisplayWidth(std::string_view text);

// The longest start of printable text that takes at most `width` columns, but one character at
// least.
std::string_view StartWithin(std::string_view text, size_t width);

// Writes printable text and a line end to standard error.
void PrintNote(std::string_view text);

}  // namespace hopgraph
