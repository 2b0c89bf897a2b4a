#include "expr/search_functions.h"

#include <algorithm>
#include <array>

#include "expr/function.h"
#include "expr/regex_syntax.h"
#include "index/search.h"
#include "plan/functions.h"
#include "term/value_type.h"

namespace hopgraph {
namespace expr {
namespace {

// The arguments after the value. The second is unbound for a function that takes one.
using SearchArguments = std::array<Term, 2>;

StatusOr<std::string_view> QueryText(Term query) {
  if (!query.is_literal() || !HasText(query.kind)) {
    return InvalidArgument("the second argument must be a string");
  }
  return query.text().value();
}

template <Tokenizer kTokenizer, WordsNeeded kNeeded>
ValueSearchOr PrepareWords(SearchArguments arguments) {
  return MakeWordSearch(kTokenizer, kNeeded, arguments[0]);
}

ValueSearchOr PreparePhrase(SearchArguments arguments) { return MakePhraseSearch(arguments[0]); }

ValueSearchOr PrepareFuzzy(SearchArguments arguments) {
  HG_ASSIGN_OR_RETURN(const std::string_view text, QueryText(arguments[0]));
  TextArena arena;
  const Term edits = Value(arguments[1]).Canonical(arena);
  if (edits.kind != Kind::kInteger)
    return InvalidArgument("the number of edits must be an integer");
  return MakeFuzzySearch(text, edits.signed_value());
}

ValueSearchOr PrepareRegexp(SearchArguments arguments) {
  HG_ASSIGN_OR_RETURN(const std::string_view pattern, QueryText(arguments[0]));
  return MakeRegexpSearch(pattern);
}

template <GeoRelation kRelation>
ValueSearchOr PrepareGeo(SearchArguments arguments) {
  HG_ASSIGN_OR_RETURN(const std::string_view geometry, QueryText(arguments[0]));
  if (kRelation != GeoRelation::kNear) return MakeGeoSearch(kRelation, geometry, 0);
  const Value metres(arguments[1]);
  if (metres.number() == nullptr) return InvalidArgument("the distance must be a number");
  return MakeGeoSearch(kRelation, geometry, ToDouble(*metres.number()));
}

struct SearchFunction {
  std::string_view iri;
  size_t arguments;
  ValueSearchOr (*prepare)(SearchArguments);
};

constexpr auto kSearchFunctions = std::to_array<SearchFunction>({
    {function::kAnyOfTerms, 2, PrepareWords<Tokenizer::kTerm, WordsNeeded::kAny>},
    {function::kAllOfTerms, 2, PrepareWords<Tokenizer::kTerm, WordsNeeded::kAll>},
    {function::kAnyOfText, 2, PrepareWords<Tokenizer::kFullText, WordsNeeded::kAny>},
    {function::kAllOfText, 2, PrepareWords<Tokenizer::kFullText, WordsNeeded::kAll>},
    {function::kNGram, 2, PreparePhrase},
    {function::kFuzzyMatch, 3, PrepareFuzzy},
    {function::kRegexp, 2, PrepareRegexp},
    {function::kNear, 3, PrepareGeo<GeoRelation::kNear>},
    {function::kWithin, 2, PrepareGeo<GeoRelation::kWithin>},
    {function::kContains, 2, PrepareGeo<GeoRelation::kContains>},
    {function::kIntersects, 2, PrepareGeo<GeoRelation::kIntersects>},
});

const SearchFunction* FindSearchFunction(std::string_view iri) {
  const auto* found = std::ranges::find(kSearchFunctions, iri, &SearchFunction::iri);
  return found == kSearchFunctions.end() ? nullptr : found;
}

std::optional<Metric> MetricOfFunction(std::string_view iri) {
  if (iri == function::kEuclideanDistance) return Metric::kEuclidean;
  if (iri == function::kCosineDistance) return Metric::kCosine;
  if (iri == function::kDotDistance) return Metric::kDotProduct;
  return std::nullopt;
}

Term MatchAsTerm(const ValueSearch* search, Term value) {
  const std::optional<bool> matches = search != nullptr ? search->Matches(value) : std::nullopt;
  return matches ? Term::Boolean(*matches) : Term{};
}

// For a query that comes from the rows. A malformed one is an error in its row alone.
StatusOr<Operand> SearchByRow(const SearchFunction& function, const Call& call) {
  SearchArguments current;
  std::unique_ptr<const ValueSearch> search;
  const auto match = [&](Row row, Workspace&) {
    const SearchArguments arguments = {row[1], row.size() > 2 ? row[2] : Term{}};
    if (std::exchange(current, arguments) != arguments) {
      ValueSearchOr prepared = function.prepare(arguments);
      search = prepared.ok() ? *std::move(prepared) : nullptr;
    }
    return MatchAsTerm(search.get(), row[0]);
  };
  return MapRows(call, match, Repeats::kReuse);
}

StatusOr<Kernel> MatchKernel(const SearchFunction& function, const Nodes& arguments) {
  SearchArguments constants;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const Operand* constant = arguments[i]->constant();
    if (constant == nullptr) return [&](const Call& call) { return SearchByRow(function, call); };
    constants[i - 1] = (*constant)[0];
  }
  HG_ASSIGN_OR_RETURN(const std::shared_ptr<const ValueSearch> search, function.prepare(constants));
  return [search](const Call& call) {
    const auto match = [&](Row row, Workspace&) { return MatchAsTerm(search.get(), row[0]); };
    return MapRows(call, match, Repeats::kReuse);
  };
}

// One argument's vector, parsed again only when the term changes.
class VectorArgument {
 public:
  // Null if `term` is not a vector.
  const std::vector<float>* Read(Term term) {
    if (std::exchange(term_, term) != term) valid_ = ReadVector(term, vector_);
    return valid_ ? &vector_ : nullptr;
  }

 private:
  Term term_;
  bool valid_ = false;
  std::vector<float> vector_;
};

StatusOr<Kernel> DistanceKernel(Metric metric, const Nodes& arguments) {
  for (const NodePtr& argument : arguments) {
    const Term constant = argument->constant() != nullptr ? (*argument->constant())[0] : Term{};
    if (!constant.bound() || VectorArgument().Read(constant) != nullptr) continue;
    if (HasText(constant.kind)) HG_RETURN_IF_ERROR(ParseVector(constant.text().value()).status());
    return InvalidArgument("both arguments must be vectors");
  }
  return [metric](const Call& call) {
    std::array<VectorArgument, 2> sides;
    const auto measure = [&](Row row, Workspace& work) -> Term {
      const std::vector<float>* a = sides[0].Read(row[0]);
      const std::vector<float>* b = sides[1].Read(row[1]);
      if (a == nullptr || b == nullptr) return {};
      if (a->size() == b->size()) return Term::Double(Distance(metric, *a, *b));
      work.failure = InvalidArgument("a vector of {} numbers has no distance to one of {}",
                                     a->size(), b->size());
      return {};
    };
    return MapRows(call, measure, Repeats::kReuse);
  };
}

// The arguments after the first, if they are constants.
std::optional<SearchArguments> ConstantsAfterValue(const Expression& call) {
  const std::vector<Expression>& arguments = call.arguments;
  if (arguments.size() < 2 || arguments.size() > 3) return {};
  SearchArguments constants;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i].op != Op::kConstant) return {};
    constants[i - 1] = arguments[i].constant.get();
  }
  return constants;
}

// A search that matches at least the values for which `condition` holds, or null.
std::unique_ptr<const ValueSearch> SearchOfCondition(const Expression& condition,
                                                     SearchArguments constants) {
  ValueSearchOr search = nullptr;
  if (condition.op == Op::kCall) {
    const SearchFunction* function = FindSearchFunction(condition.constant.get().text().value());
    if (function != nullptr) search = function->prepare(constants);
  } else if (condition.op == Op::kRegex && IsString(constants[0])) {
    const auto pattern = TranslateRegex(constants[0].text().value(),
                                        IsString(constants[1]) ? constants[1].text().value() : "");
    if (pattern.ok() && *pattern) search = MakeRegexpSearch(**pattern);
  }
  return search.ok() ? *std::move(search) : nullptr;
}

std::optional<IndexedCondition> AsIndexedDisjunction(const Expression& condition) {
  std::optional<IndexedCondition> any;
  for (const Expression& argument : condition.arguments) {
    std::optional<IndexedCondition> part = AsIndexedCondition(argument);
    if (!part || (any && any->variable != part->variable)) return std::nullopt;
    if (!any) any = {part->variable, {.tokenizer = part->tokens.tokenizer}, true};
    any->tokens.parts.push_back(std::move(part->tokens));
    any->tokens_suffice &= part->tokens_suffice;
  }
  return any;
}

}  // namespace

StatusOr<Kernel> SearchKernel(std::string_view iri, const Nodes& arguments) {
  const SearchFunction* search = FindSearchFunction(iri);
  const std::optional<Metric> metric = MetricOfFunction(iri);
  if (search == nullptr && !metric) return Kernel();
  const std::string_view name = iri.substr(function::kPrefix.size());
  const size_t wanted = metric ? 2 : search->arguments;
  if (arguments.size() != wanted) {
    return InvalidArgument("{} takes {} arguments, not {}", name, wanted, arguments.size());
  }
  StatusOr<Kernel> kernel =
      metric ? DistanceKernel(*metric, arguments) : MatchKernel(*search, arguments);
  if (!kernel.ok()) return WithContext(kernel.status(), name);
  return kernel;
}

}  // namespace expr

std::optional<Var> AsConversion(const Expression& expression) {
  const std::vector<Expression>& arguments = expression.arguments;
  if (expression.op != Op::kCall || arguments.size() != 2 || arguments[0].op != Op::kVariable ||
      expression.constant.get().text().value() != function::kConvert) {
    return std::nullopt;
  }
  for (const ValueType type :
       {ValueType::kDefault, ValueType::kString, ValueType::kGeo, ValueType::kVector}) {
    if (arguments[1].constant.get() == Term::Integer(static_cast<int>(type)))
      return arguments[0].variable;
  }
  return std::nullopt;
}

std::optional<IndexedCondition> AsIndexedCondition(const Expression& condition) {
  const Op op = condition.op;
  if (op == Op::kOr) return expr::AsIndexedDisjunction(condition);
  const auto constants = expr::ConstantsAfterValue(condition);
  if (!constants) return std::nullopt;
  const Expression& value = condition.arguments[0];
  const std::optional<Var> converted = AsConversion(value);
  if (!converted && value.op != Op::kVariable) return std::nullopt;
  std::optional<TokenQuery> tokens;
  bool tokens_suffice = false;
  if (op == Op::kContains || op == Op::kStrStarts || op == Op::kStrEnds) {
    if (expr::IsString((*constants)[0])) tokens = TokensOfSubstring((*constants)[0].text().value());
  } else if (const auto search = expr::SearchOfCondition(condition, *constants)) {
    tokens = search->Tokens();
    tokens_suffice = search->TokensSuffice();
  }
  if (!tokens) return std::nullopt;
  if (!converted) return IndexedCondition{value.variable, *std::move(tokens), tokens_suffice};
  // Conversion leaves strings and geometries as the index saw them.
  TokenQuery wider{.tokenizer = tokens->tokenizer};
  if (wider.tokenizer != Tokenizer::kGeo)
    wider.tokens = Column::Repeat(NonTextToken(wider.tokenizer), 1);
  wider.parts.push_back(*std::move(tokens));
  return IndexedCondition{*converted, std::move(wider)};
}

std::optional<DistanceToConstant> AsDistanceToConstant(const Expression& expression) {
  if (expression.op != Op::kCall || expression.arguments.size() != 2) return std::nullopt;
  const auto metric = expr::MetricOfFunction(expression.constant.get().text().value());
  const bool mirrored = expression.arguments[0].op == Op::kConstant;
  const Expression& variable = expression.arguments[mirrored ? 1 : 0];
  const Expression& constant = expression.arguments[mirrored ? 0 : 1];
  std::vector<float> target;
  if (!metric || variable.op != Op::kVariable || constant.op != Op::kConstant ||
      !ReadVector(constant.constant.get(), target)) {
    return std::nullopt;
  }
  return DistanceToConstant{variable.variable, *metric, std::move(target)};
}

}  // namespace hopgraph
