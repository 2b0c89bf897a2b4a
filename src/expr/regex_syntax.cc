#include "expr/regex_syntax.h"

#include <absl/strings/ascii.h>
#include <unicode/uniset.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <iterator>

namespace hopgraph::expr {
namespace {

constexpr int kMaxSubtractions = 32;
constexpr size_t kMaxTranslatedBytes = size_t{4} << 20;

// In ICU's notation.
constexpr std::string_view kNameStart =
    R"([\:A-Z_a-z\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02FF\u0370-\u037D\u037F-\u1FFF\u200C\u200D)"
    R"(\u2070-\u218F\u2C00-\u2FEF\u3001-\uD7FF\uF900-\uFDCF\uFDF0-\uFFFD\U00010000-\U000EFFFF])";
constexpr std::string_view kNameRest = R"([\-.0-9\u00B7\u0300-\u036F\u203F\u2040])";

// RE2's classes are ASCII and cannot be subtracted, so each class is worked out as a set of code
// points and written as its ranges. The rest of the two syntaxes is the same.
class Translator {
 public:
  Translator(std::string_view pattern, bool ignore_case)
      : rest_(pattern), ignore_case_(ignore_case) {}

  StatusOr<std::optional<std::string>> Translate(std::string out, bool ignore_space) {
    while (ok_ && !rest_.empty()) {
      if (Take("[")) {
        Write(Class(0), out);
      } else if (const auto set = ClassEscape()) {
        Write(*set, out);
      } else if (Take("\\")) {
        if (!rest_.empty() && rest_[0] >= '1' && rest_[0] <= '9') {
          return InvalidArgument("regular expressions cannot have back-references such as \\{}",
                                 rest_[0]);
        }
        out += '\\';
        out += TakeByte();
      } else if (const char c = TakeByte(); !ignore_space || !absl::ascii_isspace(c)) {
        out += c;
      }
      if (out.size() > kMaxTranslatedBytes) {
        return ResourceExhausted("a regular expression is too large");
      }
    }
    return ok_ ? std::optional(std::move(out)) : std::nullopt;
  }

 private:
  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char TakeByte() {
    ok_ = ok_ && !rest_.empty();
    if (!ok_) return '\0';
    const char byte = rest_[0];
    rest_.remove_prefix(1);
    return byte;
  }

  // One character within a class.
  UChar32 Character() {
    const bool escaped = Take("\\");
    if (rest_.empty()) {
      ok_ = false;
      return 0;
    }
    UChar32 c = 0;
    size_t size = 0;
    U8_NEXT_OR_FFFD(rest_.data(), size, rest_.size(), c);
    rest_.remove_prefix(size);
    if (!escaped) return c;
    if (c == 'n') return '\n';
    if (c == 'r') return '\r';
    if (c == 't') return '\t';
    ok_ = ok_ && c < 0x80 && !absl::ascii_isalnum(c);
    return c;
  }

  // The body of \p: a category, a script, or "Is" and a block. In ICU's notation.
  std::string Property() {
    const size_t end = rest_.find('}');
    if (!Take("{") || end == std::string_view::npos) return "";
    std::string_view name = rest_.substr(0, end - 1);
    rest_.remove_prefix(end);
    const bool block = name.starts_with("Is");
    if (block) name.remove_prefix(2);
    return fmt::format("\\p{{{}{}}}", block ? "Block=" : "", name);
  }

  // Takes an escape such as \d or \P{Lu}, if one is next.
  std::optional<icu::UnicodeSet> ClassEscape() {
    if (rest_.size() < 2 || rest_[0] != '\\') return std::nullopt;
    const char letter = absl::ascii_tolower(rest_[1]);
    if (std::string_view("dswicp").find(letter) == std::string_view::npos) return std::nullopt;
    const bool negated = letter != rest_[1];
    rest_.remove_prefix(2);
    std::string notation;
    if (letter == 'd') notation = R"(\p{Nd})";
    if (letter == 's') notation = R"([\u0020\t\n\r])";
    if (letter == 'w') notation = R"([\p{L}\p{M}\p{N}_])";
    if (letter == 'i') notation = kNameStart;
    if (letter == 'c') notation = fmt::format("[{}{}]", kNameStart, kNameRest);
    if (letter == 'p') notation = Property();
    UErrorCode error = U_ZERO_ERROR;
    icu::UnicodeSet set(icu::UnicodeString::fromUTF8(notation), error);
    ok_ = ok_ && U_SUCCESS(error) != 0;
    if (negated) Complement(set);
    return set;
  }

  // The rest of a class whose "[" has been taken.
  icu::UnicodeSet Class(int depth) {
    const bool negated = Take("^");
    icu::UnicodeSet set;
    do {
      if (const auto escape = ClassEscape()) {
        set.addAll(*escape);
        continue;
      }
      const UChar32 first = Character();
      const bool range = !rest_.starts_with("-[") && !rest_.starts_with("-]") && Take("-");
      const UChar32 last = range ? Character() : first;
      ok_ = ok_ && first <= last;
      set.add(first, last);
    } while (ok_ && !rest_.starts_with(']') && !rest_.starts_with("-["));
    if (negated) Complement(set);
    ok_ = ok_ && depth < kMaxSubtractions;
    if (ok_ && Take("-[")) {
      icu::UnicodeSet kept = Class(depth + 1);
      Complement(kept);
      set.retainAll(kept);
    }
    ok_ = ok_ && Take("]");
    return set;
  }

  // Leaving out a letter leaves out its other cases too, or RE2 would fold it back in.
  void Complement(icu::UnicodeSet& set) const {
    if (ignore_case_) set.closeOver(USET_CASE_INSENSITIVE).removeAllStrings();
    set.complement();
  }

  static void Write(const icu::UnicodeSet& set, std::string& out) {
    out += set.getRangeCount() == 0 ? R"([^\x00-\x{10ffff})" : "[";
    for (int32_t i = 0; i < set.getRangeCount(); ++i) {
      fmt::format_to(std::back_inserter(out), "\\x{{{:x}}}-\\x{{{:x}}}", set.getRangeStart(i),
                     set.getRangeEnd(i));
    }
    out += ']';
  }

  std::string_view rest_;
  const bool ignore_case_;
  bool ok_ = true;
};

}  // namespace

StatusOr<std::optional<std::string>> TranslateRegex(std::string_view pattern,
                                                    std::string_view flags) {
  if (flags.find_first_not_of("smixq") != std::string_view::npos) return std::nullopt;
  const auto has = [flags](char flag) { return flags.find(flag) != std::string_view::npos; };
  std::string out;
  for (const char flag : {'s', 'm', 'i'}) {
    if (has(flag)) out += fmt::format("(?{})", flag);
  }
  if (!has('q')) return Translator(pattern, has('i')).Translate(std::move(out), has('x'));
  for (const char c : pattern) {
    if (absl::ascii_ispunct(c)) out += '\\';
    out += c;
  }
  return std::optional(std::move(out));
}

}  // namespace hopgraph::expr
