// The terminals that N-Triples, Turtle and SPARQL share. Each function reads at the start of
// `text`, which must be valid UTF-8 (see FindInvalidUtf8) and may run on past the terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hopgraph {

// The offset of the first byte that is not part of valid UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

struct CodePoint {
  char32_t value = 0;
  size_t size = 0;  // In bytes; 0 for empty text.
};
CodePoint DecodeUtf8(std::string_view text);
void AppendUtf8(char32_t code_point, std::string& out);

// The grammars' PN_CHARS_BASE, PN_CHARS_U and PN_CHARS.
bool IsPnCharsBase(char32_t c);
bool IsPnCharsU(char32_t c);
bool IsPnChars(char32_t c);

// A terminal, or what is wrong with it.
struct Scanned {
  // The bytes that it takes; after a problem, the offset of the fault.
  size_t size = 0;
  // Without delimiters and with escapes decoded. It points into the text or into `scratch`.
  std::string_view value;
  // Null if all is well.
  const char* problem = nullptr;
};

// \uXXXX or \UXXXXXXXX, appended to `out`. Surrogates are refused.
Scanned ScanCodePointEscape(std::string_view text, std::string& out);
// IRIREF, at its '<'. It may be relative. An escape may not stand for a forbidden character.
Scanned ScanIriRef(std::string_view text, std::string& scratch);
// Any of the four kinds of string, at its first quote. If the text ends inside it, the problem's
// offset is the text's size.
Scanned ScanString(std::string_view text, std::string& scratch);
// LANGTAG, at its '@'.
Scanned ScanLanguageTag(std::string_view text);
// BLANK_NODE_LABEL, at its '_'.
Scanned ScanBlankLabel(std::string_view text);
// The size of PN_PREFIX, which may be 0. With a ':' after it, it starts a prefixed name; keywords
// have the same shape.
size_t PrefixSize(std::string_view text);
// PN_LOCAL, after the ':'. It may be empty.
Scanned ScanLocalName(std::string_view text, std::string& scratch);

struct ScannedNumber {
  size_t size = 0;  // 0 if no number starts here.
  std::string_view datatype;
};
// INTEGER, DECIMAL or DOUBLE, with an optional sign.
ScannedNumber ScanNumber(std::string_view text);

// True if all of `tag`, given without its '@', is a LANGTAG.
bool IsLanguageTag(std::string_view tag);

}  // namespace hopgraph
