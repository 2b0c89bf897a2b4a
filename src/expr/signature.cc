#include "expr/signature.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/status.h"

namespace hopgraph::expr {
namespace {

constexpr size_t kAny = std::numeric_limits<size_t>::max();

constexpr auto kSignatures = std::to_array<Signature>({
    {Op::kVariable, "?", 0, 0},
    {Op::kConstant, "constant", 0, 0},
    {Op::kExists, "EXISTS", 0, kAny},
    {Op::kAnd, "&&", 1, kAny},
    {Op::kOr, "||", 1, kAny},
    {Op::kNot, "!", 1, 1},
    {Op::kEqual, "=", 2, 2},
    {Op::kNotEqual, "!=", 2, 2},
    {Op::kLess, "<", 2, 2},
    {Op::kLessOrEqual, "<=", 2, 2},
    {Op::kGreater, ">", 2, 2},
    {Op::kGreaterOrEqual, ">=", 2, 2},
    {Op::kIn, "IN", 1, kAny},
    {Op::kSameTerm, "sameTerm", 2, 2},
    {Op::kAdd, "+", 2, 2},
    {Op::kSubtract, "-", 2, 2},
    {Op::kMultiply, "*", 2, 2},
    {Op::kDivide, "/", 2, 2},
    {Op::kNegate, "-", 1, 1},
    {Op::kUnaryPlus, "+", 1, 1},
    {Op::kBound, "BOUND", 1, 1},
    {Op::kIf, "IF", 3, 3},
    {Op::kCoalesce, "COALESCE", 0, kAny},
    {Op::kIsIri, "isIRI", 1, 1},
    {Op::kIsBlank, "isBLANK", 1, 1},
    {Op::kIsLiteral, "isLITERAL", 1, 1},
    {Op::kIsNumeric, "isNUMERIC", 1, 1},
    {Op::kStr, "STR", 1, 1},
    {Op::kLang, "LANG", 1, 1},
    {Op::kDatatype, "DATATYPE", 1, 1},
    {Op::kIri, "IRI", 1, 1},
    {Op::kBlankNode, "BNODE", 0, 2},
    {Op::kStrDt, "STRDT", 2, 2},
    {Op::kStrLang, "STRLANG", 2, 2},
    {Op::kUuid, "UUID", 0, 0},
    {Op::kStrUuid, "STRUUID", 0, 0},
    {Op::kStrLen, "STRLEN", 1, 1},
    {Op::kSubStr, "SUBSTR", 2, 3},
    {Op::kUpperCase, "UCASE", 1, 1},
    {Op::kLowerCase, "LCASE", 1, 1},
    {Op::kStrStarts, "STRSTARTS", 2, 2},
    {Op::kStrEnds, "STRENDS", 2, 2},
    {Op::kContains, "CONTAINS", 2, 2},
    {Op::kStrBefore, "STRBEFORE", 2, 2},
    {Op::kStrAfter, "STRAFTER", 2, 2},
    {Op::kEncodeForUri, "ENCODE_FOR_URI", 1, 1},
    {Op::kConcat, "CONCAT", 0, kAny},
    {Op::kLangMatches, "LANGMATCHES", 2, 2},
    {Op::kRegex, "REGEX", 2, 3},
    {Op::kReplace, "REPLACE", 3, 4},
    {Op::kAbs, "ABS", 1, 1},
    {Op::kRound, "ROUND", 1, 1},
    {Op::kCeil, "CEIL", 1, 1},
    {Op::kFloor, "FLOOR", 1, 1},
    {Op::kRand, "RAND", 0, 0},
    {Op::kYear, "YEAR", 1, 1},
    {Op::kMonth, "MONTH", 1, 1},
    {Op::kDay, "DAY", 1, 1},
    {Op::kHours, "HOURS", 1, 1},
    {Op::kMinutes, "MINUTES", 1, 1},
    {Op::kSeconds, "SECONDS", 1, 1},
    {Op::kTimezone, "TIMEZONE", 1, 1},
    {Op::kTz, "TZ", 1, 1},
    {Op::kMd5, "MD5", 1, 1},
    {Op::kSha1, "SHA1", 1, 1},
    {Op::kSha256, "SHA256", 1, 1},
    {Op::kSha384, "SHA384", 1, 1},
    {Op::kSha512, "SHA512", 1, 1},
    {Op::kCall, "call", 0, kAny},
});

}  // namespace

const Signature& SignatureOf(Op op) {
  const auto* found = std::ranges::find(kSignatures, op, &Signature::op);
  HG_CHECK(found != kSignatures.end());
  return *found;
}

}  // namespace hopgraph::expr
