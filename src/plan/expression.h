#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "term/text_arena.h"

namespace hopgraph {

// A variable of a plan, numbered densely from 0. Variables that differ in scope differ in number.
using Var = uint32_t;

struct Relation;

// Arguments are as in SPARQL 1.1 unless noted.
enum class Op : uint8_t {
  kVariable,
  kConstant,
  kExists,  // The planner replaces it with a variable; evaluators never see it.

  kAnd,  // Two or more arguments.
  kOr,   // Two or more arguments.
  kNot,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,  // The needle, then the list.
  kSameTerm,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kNegate,
  kUnaryPlus,
  kBound,
  kIf,
  kCoalesce,

  kIsIri,
  kIsBlank,
  kIsLiteral,
  kIsNumeric,
  kStr,
  kLang,
  kDatatype,
  kIri,  // `constant` is the base IRI as a kString, or unbound.
  kBlankNode,
  kStrDt,
  kStrLang,
  kUuid,
  kStrUuid,

  kStrLen,
  kSubStr,
  kUpperCase,
  kLowerCase,
  kStrStarts,
  kStrEnds,
  kContains,
  kStrBefore,
  kStrAfter,
  kEncodeForUri,
  kConcat,
  kLangMatches,
  kRegex,
  kReplace,

  kAbs,
  kRound,
  kCeil,
  kFloor,
  kRand,

  // NOW() is a constant that the front end fills in.
  kYear,
  kMonth,
  kDay,
  kHours,
  kMinutes,
  kSeconds,
  kTimezone,
  kTz,

  kMd5,
  kSha1,
  kSha256,
  kSha384,
  kSha512,

  // A function or cast by IRI, which `constant` holds as a kString. An unknown one is an error in
  // its expression, not in the query.
  kCall,
};

// An error in an expression makes its value unbound.
struct Expression {
  Op op = Op::kConstant;
  std::vector<Expression> arguments;
  Var variable = 0;                         // Of kVariable.
  OwnedTerm constant;                       // Of kConstant, and where noted above.
  std::shared_ptr<const Relation> pattern;  // Of kExists.

  static Expression Variable(Var variable) { return {.op = Op::kVariable, .variable = variable}; }
  static Expression Constant(OwnedTerm term) { return {.constant = std::move(term)}; }
};

enum class AggregateOp : uint8_t { kCount, kSum, kAverage, kMin, kMax, kSample, kGroupConcat };

struct Aggregate {
  AggregateOp op = AggregateOp::kCount;
  bool distinct = false;
  // One variable, which the front end binds first if the argument is any other expression.
  // COUNT(*) has none, and COUNT(DISTINCT *) has every variable in scope and sets `whole_row`.
  std::vector<Var> arguments;
  bool whole_row = false;
  std::string separator;  // Of kGroupConcat.
  Var result = 0;
};

}  // namespace hopgraph
