// The texts of values: literals, IRIs, geometries, vectors, words and regular expressions.
#include <algorithm>
#include <set>

#include "catalog/big_float.h"
#include "catalog/conversion.h"
#include "driver.h"
#include "expr/evaluator.h"
#include "expr/number.h"
#include "expr/regex_syntax.h"
#include "formats/lexical.h"
#include "index/geometry.h"
#include "index/search.h"
#include "sparql/parser.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/temporal.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::fuzz {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

std::string LexicalOf(Term term) {
  LexicalBuffer buffer;
  return std::string(Lexical(term, buffer));
}

// The name of an XML Schema datatype, and the lexical form.
bool CheckLiteral(std::string_view text) {
  const std::string datatype = fmt::format("{}{}", xsd::kPrefix, TakeLine(text));
  TextArena arena;
  const Term literal = MakeLiteral(text, datatype, arena);
  RequireEqual(LexicalOf(literal), text);
  RequireEqual(Datatype(literal), datatype);
  std::string reply;
  AppendDqlJson(literal, reply);
  AppendDqlRdf(literal, reply);
  using enum ValueType;
  for (const ValueType type : {kString, kInt, kFloat, kBool, kDateTime, kGeo, kVector, kBinary}) {
    const StatusOr<Term> stored = Convert(literal, type, arena);
    if (!Accepted(stored.status(), kInvalid)) continue;
    RequireEqual(ToString(Convert(*stored, type, arena).value_or(Term())), ToString(*stored));
    AppendDqlJson(*stored, reply);
    if (type == kDateTime) InstantOf(*stored);
  }
  return true;
}

// What `parse` accepts has a canonical text, which it reads as the same term.
template <class Type, class Parse>
bool CheckCanonical(std::string_view text, Type last, Parse parse) {
  bool accepted = false;
  TextArena arena;
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto type = static_cast<Type>(number);
    const Term canonical = ToTerm(parse(text, type), arena);
    if (!canonical.bound()) continue;
    RequireEqual(ToString(ToTerm(parse(LexicalOf(canonical), type), arena)), ToString(canonical));
    accepted = true;
  }
  return accepted;
}

bool CheckTemporal(std::string_view text) {
  return CheckCanonical(text, MomentType::kYear, ParseMoment) ||
         CheckCanonical(text, DurationType::kYearMonth, ParseDuration);
}

bool CheckNumber(std::string_view text) {
  const std::optional<BigFloat> big = BigFloat::Parse(text);
  Require(big.has_value() == BigFloat::SortKey(text).has_value(), text);
  RequireEqual(BigFloat::Normalize(text).value_or(""), big ? big->Text().value_or("") : "");
  return CheckCanonical(text, expr::NumberType::kDouble, expr::ParseNumber);
}

// A base and a reference.
bool CheckName(std::string_view text) {
  const std::string_view base = TakeLine(text);
  if (!text.empty() && !text.starts_with(kPredicateIriPrefix)) {
    RequireEqual(PredicateOfIri(IriOfPredicate(text)), text);
  }
  if (const auto node = UidNodeOfIri(text)) RequireEqual(IriOfUidNode(*node), text);
  if (const auto node = ParseUid(text)) Require(ParseUid(Encoded(AppendUid, *node)) == node);
  if (!CheckIri(base).ok()) return false;
  const std::string resolved = ResolveIri(base, text).value();
  Require(IsAbsoluteIri(resolved), resolved);
  return true;
}

bool CheckVector(std::string_view text) {
  const auto vector = ParseVector(text);
  if (!Accepted(vector.status(), kInvalid)) return false;
  Require(ParseVector(FormatVector(*vector)).value() == *vector);
  return true;
}

bool Satisfies(const std::set<Term>& tokens, const TokenQuery& query) {
  uint64_t found = 0;
  for (size_t i = 0; i < query.tokens.size(); ++i) {
    const auto next = tokens.lower_bound(query.tokens[i]);
    const Term last = query.last_tokens.empty() ? query.tokens[i] : query.last_tokens[i];
    found += next != tokens.end() && *next <= last ? 1 : 0;
  }
  for (const TokenQuery& part : query.parts) found += Satisfies(tokens, part) ? 1 : 0;
  return found >= query.needed;
}

// An index must not lose a value that matches.
bool CheckSearch(const ValueSearchOr& search, Term value) {
  if (!Accepted(search.status(), kInvalid)) return false;
  const std::optional<TokenQuery> query = (*search)->Tokens();
  if (!(*search)->Matches(value).value_or(false)) return false;
  if (!query) return true;
  Column column;
  AppendTokens(query->tokenizer, value, column);
  std::set<Term> tokens;
  for (size_t i = 0; i < column.size(); ++i) tokens.insert(column[i]);
  Require(tokens.size() == column.size() && Satisfies(tokens, *query), ToString(value));
  return true;
}

// The geometries of a query and of a value.
bool CheckGeometry(std::string_view text) {
  const std::string_view query = TakeLine(text);
  const StatusOr<std::string> json = NormalizeGeoJson(text);
  if (!Accepted(json.status(), kInvalid)) return false;
  RequireEqual(NormalizeGeoJson(*json).value_or(""), *json);
  const OwnedTerm value(Kind::kTyped, *json, datatype::kGeo);
  CheckSearch(MakeGeoSearch(static_cast<GeoRelation>(text.size() % 4), query, 5e4), value.get());
  return true;
}

// A language, a query and a value.
bool CheckWords(std::string_view text) {
  TextArena arena;
  const std::string_view language = TakeLine(text);
  const Term query = arena.Make(Kind::kLangString, TakeLine(text), language);
  const Term value = arena.Make(Kind::kLangString, text, language);
  CheckSearch(MakeWordSearch(Tokenizer::kFullText, WordsNeeded::kAll, query), value);
  CheckSearch(MakePhraseSearch(query), value);
  CheckSearch(MakeFuzzySearch(query.text().value(), 2), value);
  return CheckSearch(MakeWordSearch(Tokenizer::kTerm, WordsNeeded::kAny, query), value);
}

// Flags, an XPath pattern and a value.
bool CheckRegex(std::string_view text) {
  const std::string_view flags = TakeLine(text);
  const auto pattern = expr::TranslateRegex(TakeLine(text), flags);
  return pattern.ok() && *pattern &&
         CheckSearch(MakeRegexpSearch(**pattern), OwnedTerm(Kind::kString, text).get());
}

class NoNames final : public Names {
 public:
  StatusOr<Column> ToIds(RequestContext& /*context*/, const Column& terms,
                         NodeId /*id_limit*/) override {
    return terms;
  }
  StatusOr<Column> ToNames(RequestContext& /*context*/, const Column& terms) override {
    return terms;
  }
};

bool NeedsGraph(const Expression& expression) {
  return expression.op == Op::kExists || std::ranges::any_of(expression.arguments, NeedsGraph);
}

// Functions and casts read their arguments' text.
bool CheckExpression(std::string_view text) {
  RequestContext context(Budget(), RequestContext::Clock::now() + std::chrono::seconds(5));
  Reservation memory(Budget());
  const std::string query =
      fmt::format("PREFIX : <{}> ASK {{ BIND({} AS ?x) }}", xsd::kPrefix, text);
  const auto request = sparql::Parse(context, query, {.base_iri = "http://e/"}, memory);
  if (!request.ok()) return false;
  const std::vector<Clause>& clauses = std::get<sparql::Ask>(*request).query.relation.clauses;
  const Bind* bind = clauses.empty() ? nullptr : std::get_if<Bind>(&clauses.front());
  if (bind == nullptr || NeedsGraph(bind->value)) return false;
  NoNames names;
  const EvaluationContext evaluation{context, names, kFirstNodeId};
  const auto evaluator = Evaluator::Compile(bind->value, evaluation);
  const StatusOr<Column> value =
      evaluator.ok() ? (*evaluator)->Evaluate({.rows = 1}) : StatusOr<Column>(evaluator.status());
  if (!value.ok()) return false;
  const std::string result = ToString((*value)[0]);
  Require(FindInvalidUtf8(result) == std::string_view::npos, result);
  return (*value)[0].bound();
}

}  // namespace

std::vector<Decoder> Decoders() {
  const std::string square = "[[[0,0],[2,0],[2,2],[0,2],[0,0]]]";
  std::vector<Decoder> decoders = {
      {"literal",
       CheckLiteral,
       {"integer\n-12", "decimal\n1.50", "double\n1.0E20", "dateTime\n2000-02-29T23:59:59.5Z",
        "date\n2000-01-31", "string\n2000-01-31T10:00:00+05:30", "base64Binary\nYWJj"}},
      {"temporal",
       CheckTemporal,
       {"-12345-12-31T24:00:00.000-14:00", "10:00:00Z", "2000-01", "-P1Y2M3DT4H5M6.7S"}},
      {"number", CheckNumber, {"+012", "-.5", "1.25e-300", "INF", "9223372036854775808"}},
      {"name",
       CheckName,
       {"http://a/b/c?q#f\n../g/./h?y", "x:a\nurn:hopgraph:node:0x1f", "x:/a\n0x1f", "x:a\nb %c"}},
      {"vector", CheckVector, {"[1, -2.5e3]", "[1 2]"}},
      {"geometry",
       CheckGeometry,
       {square + "\n{'type':'Point','coordinates':[1,1.5]}",
        "[1,1]\n{\"type\":\"MultiPolygon\",\"coordinates\":[" + square + "]}",
        square + "\n{\"type\":\"Polygon\",\"coordinates\":" + square + "}"}},
      {"words",
       CheckWords,
       {"en\nquick foxes ran\nThe quick foxes ran 3.5 km", "zh\n中文 é\n中文字 É"}},
      {"regex",
       CheckRegex,
       {"ix\n^ab c(d|ef){1,2}[\\w-[0-9]]+?\\p{Lu}$\nabcefgH", "q\na.bc\nxa.bc",
        "sm\n\\p{IsBasicLatin}\\i\\c*.(?:xyz)\nab\nxyz"}},
      {"expression",
       CheckExpression,
       {R"(REPLACE("abc"@en, "(b)(c)?", "[$2\\$$1]", "i"))", R"(SUBSTR(UCASE("añb"), 2, 1))",
        R"(:integer("12") * :decimal(1.5e3) / ROUND(-2.5) + :float("1"))",
        R"("2000-01-31T00:00:00Z"^^:dateTime + "P1M"^^:yearMonthDuration > :dateTime("2000-01-01T00:00:00Z"))",
        R"(SECONDS(:dateTime("2000-01-01T00:00:01.5+01:00")))",
        R"(LANGMATCHES(LANG(STRLANG("a", "en-GB")), "en") && isIRI(IRI(ENCODE_FOR_URI("a b"))))"}},
  };
  // Text is checked for this where it enters.
  for (Decoder& decoder : decoders) {
    decoder.check = [check = decoder.check](std::string_view text) {
      return FindInvalidUtf8(text) == std::string_view::npos && check(text);
    };
  }
  return decoders;
}

}  // namespace hopgraph::fuzz
