#include "index/word_breaks.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <array>

#include "index/code_points.h"

namespace hopgraph {
namespace {

// What a character does in a word, as bits.
using Role = uint8_t;
constexpr Role kLetter = 1;
constexpr Role kDigit = 2;
constexpr Role kKatakana = 4;
constexpr Role kConnector = 8;  // Such as "_".
constexpr Role kIdeograph = 16;
constexpr Role kBetweenLetters = 32;
constexpr Role kBetweenDigits = 64;
constexpr Role kMark = 128;  // Belongs to the character before it.

Role LookUpRole(UChar32 c) {
  switch (u_getIntPropertyValue(c, UCHAR_WORD_BREAK)) {
    case U_WB_ALETTER:
    case U_WB_HEBREW_LETTER:
      return kLetter;
    case U_WB_NUMERIC:
      return kDigit;
    case U_WB_KATAKANA:
      return kKatakana;
    case U_WB_EXTENDNUMLET:
      return kConnector;
    case U_WB_MIDLETTER:
      return kBetweenLetters;
    case U_WB_MIDNUM:
      return kBetweenDigits;
    case U_WB_MIDNUMLET:
    case U_WB_SINGLE_QUOTE:
      return kBetweenLetters | kBetweenDigits;
    case U_WB_EXTEND:
    case U_WB_FORMAT:
    case U_WB_ZWJ:
      return kMark;
    default:
      break;
  }
  if (!u_isUAlphabetic(c)) return 0;
  UErrorCode error = U_ZERO_ERROR;
  const bool ideograph =
      u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC) || uscript_getScript(c, &error) == USCRIPT_HIRAGANA;
  // What is left are scripts without spaces, such as Thai, whose runs count as words.
  return ideograph ? kIdeograph : kLetter;
}

using AsciiRoles = std::array<Role, 128>;

const AsciiRoles& RolesOfAscii() {
  static const AsciiRoles kRoles = [] {
    AsciiRoles roles{};
    for (size_t c = 0; c < roles.size(); ++c) roles[c] = LookUpRole(static_cast<UChar32>(c));
    return roles;
  }();
  return kRoles;
}

// Reads a character and its marks. The end of the text has no role.
inline Role TakeRole(std::string_view text, size_t& at, const AsciiRoles& ascii) {
  if (at == text.size()) return 0;
  const auto byte = static_cast<uint8_t>(text[at]);
  const Role role = byte < 0x80 ? (++at, ascii[byte]) : LookUpRole(NextCodePoint(text, at));
  while (at < text.size() && static_cast<uint8_t>(text[at]) >= 0x80) {
    size_t next = at;
    if (LookUpRole(NextCodePoint(text, next)) != kMark) break;
    at = next;
  }
  return role;
}

// The roles that go on with a word whose last character has `role`.
Role FollowersOf(Role role) {
  switch (role) {
    case kLetter:
    case kDigit:
      return kLetter | kDigit | kConnector;
    case kKatakana:
      return kKatakana | kConnector;
    case kConnector:
      return kLetter | kDigit | kKatakana | kConnector;
    default:
      return 0;
  }
}

}  // namespace

WordSpan TakeWord(std::string_view& rest) {
  const AsciiRoles& ascii = RolesOfAscii();
  for (size_t end = 0; end < rest.size();) {
    const size_t start = end;
    Role last = TakeRole(rest, end, ascii);
    Role seen = last;
    for (size_t next = end; FollowersOf(last) != 0; end = next) {
      const Role role = TakeRole(rest, next, ascii);
      if ((role & FollowersOf(last)) != 0) {
        last = role;
        seen |= role;
        continue;
      }
      const bool between = (last == kLetter && (role & kBetweenLetters) != 0) ||
                           (last == kDigit && (role & kBetweenDigits) != 0);
      if (!between || TakeRole(rest, next, ascii) != last) break;
    }
    if ((seen & (kLetter | kDigit | kKatakana | kIdeograph)) == 0) continue;
    const WordSpan word{rest.substr(start, end - start), seen == kIdeograph || seen == kKatakana};
    rest.remove_prefix(end);
    return word;
  }
  rest = {};
  return {};
}

}  // namespace hopgraph
