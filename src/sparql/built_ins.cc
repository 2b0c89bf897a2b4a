#include "sparql/built_ins.h"

#include <algorithm>
#include <array>

namespace hopgraph::sparql {
namespace {

constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {"BOUND", Op::kBound, 1, 1},
    {"IF", Op::kIf, 3, 3},
    {"COALESCE", Op::kCoalesce, 0, BuiltIn::kAnyNumber},
    {"SAMETERM", Op::kSameTerm, 2, 2},
    {"ISIRI", Op::kIsIri, 1, 1},
    {"ISURI", Op::kIsIri, 1, 1},
    {"ISBLANK", Op::kIsBlank, 1, 1},
    {"ISLITERAL", Op::kIsLiteral, 1, 1},
    {"ISNUMERIC", Op::kIsNumeric, 1, 1},
    {"STR", Op::kStr, 1, 1},
    {"LANG", Op::kLang, 1, 1},
    {"DATATYPE", Op::kDatatype, 1, 1},
    {"IRI", Op::kIri, 1, 1},
    {"URI", Op::kIri, 1, 1},
    {"BNODE", Op::kBlankNode, 0, 1},
    {"STRDT", Op::kStrDt, 2, 2},
    {"STRLANG", Op::kStrLang, 2, 2},
    {"UUID", Op::kUuid, 0, 0},
    {"STRUUID", Op::kStrUuid, 0, 0},
    {"STRLEN", Op::kStrLen, 1, 1},
    {"SUBSTR", Op::kSubStr, 2, 3},
    {"UCASE", Op::kUpperCase, 1, 1},
    {"LCASE", Op::kLowerCase, 1, 1},
    {"STRSTARTS", Op::kStrStarts, 2, 2},
    {"STRENDS", Op::kStrEnds, 2, 2},
    {"CONTAINS", Op::kContains, 2, 2},
    {"STRBEFORE", Op::kStrBefore, 2, 2},
    {"STRAFTER", Op::kStrAfter, 2, 2},
    {"ENCODE_FOR_URI", Op::kEncodeForUri, 1, 1},
    {"CONCAT", Op::kConcat, 0, BuiltIn::kAnyNumber},
    {"LANGMATCHES", Op::kLangMatches, 2, 2},
    {"REGEX", Op::kRegex, 2, 3},
    {"REPLACE", Op::kReplace, 3, 4},
    {"ABS", Op::kAbs, 1, 1},
    {"ROUND", Op::kRound, 1, 1},
    {"CEIL", Op::kCeil, 1, 1},
    {"FLOOR", Op::kFloor, 1, 1},
    {"RAND", Op::kRand, 0, 0},
    {"NOW", Op::kConstant, 0, 0},
    {"YEAR", Op::kYear, 1, 1},
    {"MONTH", Op::kMonth, 1, 1},
    {"DAY", Op::kDay, 1, 1},
    {"HOURS", Op::kHours, 1, 1},
    {"MINUTES", Op::kMinutes, 1, 1},
    {"SECONDS", Op::kSeconds, 1, 1},
    {"TIMEZONE", Op::kTimezone, 1, 1},
    {"TZ", Op::kTz, 1, 1},
    {"MD5", Op::kMd5, 1, 1},
    {"SHA1", Op::kSha1, 1, 1},
    {"SHA256", Op::kSha256, 1, 1},
    {"SHA384", Op::kSha384, 1, 1},
    {"SHA512", Op::kSha512, 1, 1},
});

}  // namespace

std::span<const BuiltIn> AllBuiltIns() { return kBuiltIns; }

const BuiltIn* FindBuiltIn(std::string_view keyword) {
  const auto* found = std::ranges::find(kBuiltIns, keyword, &BuiltIn::name);
  return found != kBuiltIns.end() ? found : nullptr;
}

std::optional<AggregateOp> FindAggregate(std::string_view keyword) {
  if (keyword == "COUNT") return AggregateOp::kCount;
  if (keyword == "SUM") return AggregateOp::kSum;
  if (keyword == "AVG") return AggregateOp::kAverage;
  if (keyword == "MIN") return AggregateOp::kMin;
  if (keyword == "MAX") return AggregateOp::kMax;
  if (keyword == "SAMPLE") return AggregateOp::kSample;
  if (keyword == "GROUP_CONCAT") return AggregateOp::kGroupConcat;
  return std::nullopt;
}

}  // namespace hopgraph::sparql
