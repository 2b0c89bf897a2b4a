// The functions on strings, which are UTF-8 and counted in code points.
#include <absl/strings/ascii.h>
#include <openssl/evp.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "expr/function.h"

namespace hopgraph::expr {
namespace {

std::string_view Chars(Term string) { return string.text().value(); }

// Whether `part` may be looked for in `whole`.
bool Compatible(Term whole, Term part) {
  return IsString(whole) && (part.kind == Kind::kString ||
                             (part.kind == Kind::kLangString && SameLanguage(whole, part)));
}

// The offset of the code point that has `count` before it, or the size if there is none.
size_t Skip(std::string_view text, Int128 count) {
  if (count >= text.size()) return text.size();
  auto left = static_cast<int64_t>(std::max<Int128>(count, 0));
  return std::ranges::find_if(text, [&](char c) { return !IsContinuationByte(c) && left-- == 0; }) -
         text.begin();
}

// Linear in the worst case. Short texts, the usual ones, are quicker without memmem's tables.
size_t Find(std::string_view text, std::string_view part) {
  if (text.size() < 256) return text.find(part);
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

Term StrLen(Term string) {
  if (!IsString(string)) return {};
  return Term::Integer(static_cast<int64_t>(CountCodePoints(Chars(string))));
}

Term StrStarts(Term a, Term b) {
  return Compatible(a, b) ? Term::Boolean(Chars(a).starts_with(Chars(b))) : Term{};
}

Term StrEnds(Term a, Term b) {
  return Compatible(a, b) ? Term::Boolean(Chars(a).ends_with(Chars(b))) : Term{};
}

Term Contains(Term a, Term b) {
  if (!Compatible(a, b)) return {};
  return Term::Boolean(Find(Chars(a), Chars(b)) != std::string_view::npos);
}

Term MatchesRange(std::string_view tag, std::string_view range) {
  if (range == "*") return Term::Boolean(!tag.empty());
  return Term::Boolean(EqualsIgnoringCase(tag.substr(0, range.size()), range) &&
                       (tag.size() == range.size() || tag[range.size()] == '-'));
}

Term LangMatches(Term tag, Term range) {
  if (tag.kind != Kind::kString || range.kind != Kind::kString) return {};
  return MatchesRange(Chars(tag), Chars(range));
}

std::string_view LanguageTag(Term literal) {
  return literal.kind == Kind::kLangString ? literal.text().annotation() : "";
}

Term Lang(Row row, Workspace& work) {
  if (!row[0].is_literal()) return {};
  work.scratch = LanguageTag(row[0]);
  absl::AsciiStrToLower(&work.scratch);
  return work.String(work.scratch);
}

Term LanguageEquals(Term literal, Term tag) {
  if (!literal.is_literal()) return {};
  return Term::Boolean(std::ranges::equal(LanguageTag(literal), Chars(tag), {},
                                          [](char c) { return absl::ascii_tolower(c); }));
}

Term LanguageMatches(Term literal, Term range) {
  return literal.is_literal() ? MatchesRange(LanguageTag(literal), Chars(range)) : Term{};
}

// An integer argument, brought within a range where sums cannot overflow.
std::optional<Int128> Position(Term term) {
  const Value value(term);
  const Number* number = value.number();
  if (number == nullptr || number->type != NumberType::kInteger) return std::nullopt;
  constexpr Int128 kFar = Int128{1} << 125;
  return std::clamp(number->units, -kFar, kFar);
}

Term SubStr(Row row, Workspace& work) {
  const auto start = Position(row[1]);
  if (!IsString(row[0]) || !start) return {};
  std::string_view text = Chars(row[0]);
  if (row.size() == 3) {
    const auto length = Position(row[2]);
    if (!length) return {};
    text = text.substr(0, Skip(text, *start + *length - 1));
  }
  return work.StringLike(row[0], text.substr(Skip(text, *start - 1)));
}

template <Op kSide>
Term Split(Row row, Workspace& work) {
  if (!Compatible(row[0], row[1])) return {};
  const std::string_view text = Chars(row[0]);
  const size_t at = Find(text, Chars(row[1]));
  if (at == std::string_view::npos) return work.String("");
  return work.StringLike(row[0], kSide == Op::kStrBefore ? text.substr(0, at)
                                                         : text.substr(at + Chars(row[1]).size()));
}

template <Op kCase>
Term ChangeCase(Row row, Workspace& work) {
  if (!IsString(row[0])) return {};
  const std::string_view text = Chars(row[0]);
  constexpr bool kUpper = kCase == Op::kUpperCase;
  if (std::ranges::all_of(text, absl::ascii_isascii)) {
    work.scratch = text;
    (kUpper ? absl::AsciiStrToUpper(&work.scratch) : absl::AsciiStrToLower(&work.scratch));
  } else {
    icu::StringByteSink<std::string> sink(&work.scratch);
    const icu::StringPiece piece(text.data(), static_cast<int32_t>(text.size()));
    UErrorCode error = U_ZERO_ERROR;
    (kUpper ? icu::CaseMap::utf8ToUpper("", 0, piece, sink, nullptr, error)
            : icu::CaseMap::utf8ToLower("", 0, piece, sink, nullptr, error));
    if (U_FAILURE(error) != 0) return {};
  }
  if (work.scratch.size() > std::max(text.size(), kMaxStringBytes)) work.failure = StringTooLong();
  return work.StringLike(row[0], work.scratch);
}

Term EncodeForUri(Row row, Workspace& work) {
  if (!IsString(row[0])) return {};
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char& c : Chars(row[0])) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = absl::ascii_isalnum(byte) || c == '-' || c == '_' || c == '.' || c == '~';
    const std::array escaped = {'%', kHex[byte >> 4], kHex[byte & 0xf]};
    if (!work.Append(plain ? std::string_view(&c, 1) : std::string_view(escaped.data(), 3))) break;
  }
  return work.String(work.scratch);
}

Term Concat(Row row, Workspace& work) {
  bool one_language = row.size() > 0;
  for (size_t i = 0; i < row.size(); ++i) {
    if (!IsString(row[i]) || !work.Append(Chars(row[i]))) return {};
    one_language = one_language && SameLanguage(row[0], row[i]);
  }
  return one_language ? work.StringLike(row[0], work.scratch) : work.String(work.scratch);
}

// `algorithm` is OpenSSL's name for it.
Kernel HashKernel(const char* algorithm) {
  return [algorithm](const Call& call) -> StatusOr<Operand> {
    const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> digest(
        EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free);
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
    if (!digest || !state) return FailedPrecondition("OpenSSL does not provide {}", algorithm);
    const auto hash = [&](Row row, Workspace& work) -> Term {
      if (row[0].kind != Kind::kString) return {};
      std::array<unsigned char, EVP_MAX_MD_SIZE> bytes;
      unsigned size = 0;
      if (EVP_DigestInit_ex(state.get(), digest.get(), nullptr) != 1 ||
          EVP_DigestUpdate(state.get(), Chars(row[0]).data(), Chars(row[0]).size()) != 1 ||
          EVP_DigestFinal_ex(state.get(), bytes.data(), &size) != 1) {
        work.failure = Internal("OpenSSL failed to compute {}", algorithm);
        return {};
      }
      work.AppendHex({reinterpret_cast<const char*>(bytes.data()), size});
      return work.String(work.scratch);
    };
    return MapRows(call, hash, Repeats::kReuse);
  };
}

}  // namespace

Kernel LanguageTestKernel(Op op) {
  return op == Op::kEqual ? Inlined<LanguageEquals> : Inlined<LanguageMatches>;
}

Kernel StringKernel(Op op) {
  switch (op) {
    case Op::kLang:
      return PerRow<Lang>;
    case Op::kStrLen:
      return Inlined<StrLen>;
    case Op::kStrStarts:
      return Inlined<StrStarts>;
    case Op::kStrEnds:
      return Inlined<StrEnds>;
    case Op::kContains:
      return Inlined<Contains>;
    case Op::kLangMatches:
      return Inlined<LangMatches>;
    case Op::kSubStr:
      return PerRow<SubStr>;
    case Op::kStrBefore:
      return PerRow<Split<Op::kStrBefore>>;
    case Op::kStrAfter:
      return PerRow<Split<Op::kStrAfter>>;
    case Op::kUpperCase:
      return PerRow<ChangeCase<Op::kUpperCase>, Repeats::kReuse>;
    case Op::kLowerCase:
      return PerRow<ChangeCase<Op::kLowerCase>, Repeats::kReuse>;
    case Op::kEncodeForUri:
      return PerRow<EncodeForUri, Repeats::kReuse>;
    case Op::kConcat:
      return PerRow<Concat>;
    case Op::kMd5:
      return HashKernel("MD5");
    case Op::kSha1:
      return HashKernel("SHA1");
    case Op::kSha256:
      return HashKernel("SHA256");
    case Op::kSha384:
      return HashKernel("SHA384");
    case Op::kSha512:
      return HashKernel("SHA512");
    default:
      return {};
  }
}

}  // namespace hopgraph::expr
