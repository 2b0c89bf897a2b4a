#include "dql_read/search_functions.h"

#include <algorithm>
#include <array>
#include <set>

#include "catalog/conversion.h"
#include "dql_read/patterns.h"
#include "index/word_breaks.h"
#include "index/words.h"
#include "plan/functions.h"

namespace hopgraph::dql {
namespace {

struct SearchFunction {
  std::string_view name;
  std::string_view iri;
  Tokenizer index;
  size_t arguments;
};

constexpr std::array<SearchFunction, 12> kSearchFunctions = {{
    {"anyofterms", function::kAnyOfTerms, Tokenizer::kTerm, 1},
    {"allofterms", function::kAllOfTerms, Tokenizer::kTerm, 1},
    {"anyoftext", function::kAnyOfText, Tokenizer::kFullText, 1},
    {"alloftext", function::kAllOfText, Tokenizer::kFullText, 1},
    {"ngram", function::kNGram, Tokenizer::kNGram, 1},
    {"regexp", function::kRegexp, Tokenizer::kTrigram, 1},
    {"match", function::kFuzzyMatch, Tokenizer::kTrigram, 2},
    {"near", function::kNear, Tokenizer::kGeo, 2},
    {"within", function::kWithin, Tokenizer::kGeo, 1},
    {"contains", function::kContains, Tokenizer::kGeo, 1},
    {"intersects", function::kIntersects, Tokenizer::kGeo, 1},
    {"similar_to", {}, Tokenizer::kHnsw, 2},
}};

StatusOr<OwnedTerm> ParseAs(ValueType type, std::string_view text) {
  TextArena arena;
  HG_ASSIGN_OR_RETURN(const Term term, Convert(arena.Make(Kind::kString, text), type, arena));
  return OwnedTerm(term);
}

// The depth of the brackets tells what shape the coordinates have.
StatusOr<OwnedTerm> ParseShape(const Function& function) {
  const std::string& text = function.arguments[0].text;
  const auto depth = std::ranges::count(text.substr(0, text.find_first_not_of("[ \t\r\n")), '[');
  if (depth == 0) return ParseAs(ValueType::kGeo, text);
  const bool point = depth == 1;
  if (point ? function.name == "within" || function.name == "intersects"
            : function.name == "near") {
    return InvalidArgument("{} needs a {}", function.name, point ? "polygon" : "point");
  }
  const std::string_view shape = point ? "Point" : depth <= 3 ? "Polygon" : "MultiPolygon";
  return ParseAs(ValueType::kGeo, fmt::format(R"({{"type":"{}","coordinates":{}}})", shape,
                                              depth == 2 ? "[" + text + "]" : text));
}

// The first argument: text, a pattern or a shape. Unbound if it is an empty variable.
StatusOr<OwnedTerm> ParseNeedle(const Function& function, Tokenizer index, const Session& session) {
  const Argument& argument = function.arguments[0];
  if (index == Tokenizer::kGeo) return ParseShape(function);

  std::string_view text = argument.text;
  TextArena arena;
  if (argument.type == Argument::Type::kValue) {
    const Binding& variable = session.variable(argument.text);
    const Term value = variable.values.empty() ? variable.total.get() : variable.values[0];
    if (!value.bound()) return OwnedTerm();
    if (variable.size() > 1) return InvalidArgument("val({}) has more than one value", text);
    HG_ASSIGN_OR_RETURN(const Term string, Convert(value, ValueType::kString, arena));
    text = string.text().value();
  }
  const std::string_view language = LanguageOf(function.source.attribute);
  if (index != Tokenizer::kFullText && index != Tokenizer::kNGram) {
    return OwnedTerm(Kind::kString, text);
  }
  return OwnedTerm(language.empty() ? Kind::kString : Kind::kLangString, text, language);
}

// Unbound if there is none: for an empty variable, or a node without a vector.
StatusOr<OwnedTerm> ParseVector(const Argument& argument, const Predicate& predicate,
                                Session& session) {
  if (argument.type == Argument::Type::kValue) {
    const Binding& variable = session.variable(argument.text);
    const Term value = variable.values.empty() ? variable.total.get() : variable.values[0];
    if (!value.bound()) return OwnedTerm();
    TextArena arena;
    HG_ASSIGN_OR_RETURN(const Term vector, Convert(value, ValueType::kVector, arena));
    return OwnedTerm(vector);
  }
  const std::optional<NodeId> node = ParseUid(argument.text);
  if (!node) return ParseAs(ValueType::kVector, argument.text);
  PlanBuilder plan;
  const Var vector = AddValues(predicate, {}, OwnedTerm(Term::Node(*node)), plan, plan.relation());
  HG_ASSIGN_OR_RETURN(const std::vector<Column> found, session.Run(std::move(plan), {vector}));
  return found[0].empty() ? OwnedTerm() : OwnedTerm(found[0][0]);
}

std::string_view DistanceOf(const Predicate& predicate) {
  if (predicate.schema == nullptr) return function::kEuclideanDistance;
  for (const auto& [option, value] : predicate.schema->Index(Tokenizer::kHnsw)->options) {
    if (option == "metric" && value == "cosine") return function::kCosineDistance;
    if (option == "metric" && value == "dotproduct") return function::kDotDistance;
  }
  return function::kEuclideanDistance;
}

// The nearest of all nodes, so it runs before the plan that uses it.
StatusOr<Column> NearestNodes(const Function& function, const Predicate& predicate, Term vector,
                              Session& session) {
  HG_ASSIGN_OR_RETURN(const OwnedTerm count, ParseAs(ValueType::kInt, function.arguments[0].text));
  PlanBuilder plan;
  const Var node = plan.NewVariable();
  const Var stored = AddValues(predicate, {.languages = {"."}}, node, plan, plan.relation());
  const Var distance = plan.Let(Call(DistanceOf(predicate), {Use(stored), Constant(vector)}));
  plan.Add(Sort{{{.variable = distance, .unbound_last = true}}});
  plan.Add(Slice{.limit = count.get().signed_value()});
  plan.Add(Filter{Apply(Op::kBound, {Use(distance)})});
  for (const auto& [option, value] : function.options) {
    if (option != "distance_threshold") continue;
    HG_ASSIGN_OR_RETURN(const OwnedTerm limit, ParseAs(ValueType::kFloat, value));
    plan.Add(Filter{Apply(Op::kLessOrEqual, {Use(distance), Constant(limit.get())})});
  }
  HG_ASSIGN_OR_RETURN(std::vector<Column> found, session.Run(std::move(plan), {node}));
  return std::move(found[0]);
}

Status CheckIndex(const Function& function, const Predicate& predicate, Tokenizer index,
                  bool at_root) {
  if (predicate.open) return OkStatus();
  if (function.name == "regexp" && !at_root) {
    if (predicate.Is(ValueType::kString) || predicate.Is(ValueType::kDefault)) return OkStatus();
    return InvalidArgument("regexp needs a string predicate, which {} is not",
                           function.source.attribute.name);
  }
  if (predicate.schema->Index(index) != nullptr) return OkStatus();
  return MissingIndex(function, NameOf(index));
}

// A piece of `text` for each of its distinct tokens. The longest, likely the rarest, comes first.
std::vector<std::string_view> SplitIntoWords(Tokenizer index, std::string_view text) {
  std::vector<std::string_view> pieces;
  std::set<std::string> seen;
  Words tokens;
  while (!text.empty()) {
    const std::string_view piece = TakeWord(text).text;
    tokens.Split(index, OwnedTerm(Kind::kString, piece).get());
    if (tokens.size() > 0 && seen.emplace(tokens[0]).second) pieces.push_back(piece);
  }
  std::ranges::stable_sort(pieces, std::greater(), &std::string_view::size);
  return pieces;
}

// Each word is in some value of the node's list, not necessarily the same one.
Test ListHasAllOf(std::span<const std::string_view> words, std::string_view iri,
                  const Predicate& predicate, const Attribute& attribute, const Subject& subject) {
  const auto having = [&](std::string_view word) {
    Relation clauses;
    const Var value = AddValues(predicate, attribute, subject.node, subject.plan, clauses);
    clauses.clauses.emplace_back(Filter{Call(iri, {Use(value), TextConstant(word)})});
    return clauses;
  };
  Test test{.clauses = having(words[0]), .distinct = false};
  for (const std::string_view word : words.subspan(1)) {
    test.clauses.clauses.emplace_back(Filter{Exists(having(word))});
  }
  return test;
}

}  // namespace

Status MissingIndex(const Function& function, std::string_view index) {
  return InvalidArgument("Predicate {} is not indexed for {}: its schema needs {}",
                         function.source.attribute.name, function.name,
                         index.starts_with('@') ? index : fmt::format("@index({})", index));
}

StatusOr<Test> CompileSearch(const Function& function, const Predicate& predicate,
                             const Subject& subject) {
  const auto* search = std::ranges::find(kSearchFunctions, function.name, &SearchFunction::name);
  if (search == kSearchFunctions.end()) {
    return InvalidArgument("the function {} is not supported", function.name);
  }
  if (function.arguments.size() != search->arguments) {
    return InvalidArgument("{} takes {} arguments after its predicate, not {}", function.name,
                           search->arguments, function.arguments.size());
  }
  const bool nearest = search->index == Tokenizer::kHnsw;
  HG_ASSIGN_OR_RETURN(const OwnedTerm needle,
                      nearest ? ParseVector(function.arguments[1], predicate, subject.session)
                              : ParseNeedle(function, search->index, subject.session));
  if (!needle.get().bound()) return Test{{{MakeValues({subject.node}, {Column()})}}};
  HG_RETURN_IF_ERROR(CheckIndex(function, predicate, search->index, subject.at_root));
  if (nearest) {
    HG_ASSIGN_OR_RETURN(const Column nodes,
                        NearestNodes(function, predicate, needle.get(), subject.session));
    return Test{{{MakeValues({subject.node}, {nodes})}}, HasOneValue(predicate, {})};
  }

  const Attribute& attribute = function.source.attribute;
  const bool needs_all =
      search->iri == function::kAllOfTerms || search->iri == function::kAllOfText;
  if (needs_all && !predicate.open && predicate.schema->list && attribute.languages.empty()) {
    const auto words = SplitIntoWords(search->index, needle.get().text().value());
    if (words.size() > 1) return ListHasAllOf(words, search->iri, predicate, attribute, subject);
  }
  Test test{.distinct = HasOneValue(predicate, attribute)};
  const Var value = AddValues(predicate, attribute, subject.node, subject.plan, test.clauses);
  Expression call = Call(search->iri, {Use(value), Expression::Constant(needle)});
  if (search->arguments == 2) {
    const ValueType type = function.name == "near" ? ValueType::kFloat : ValueType::kInt;
    HG_ASSIGN_OR_RETURN(OwnedTerm amount, ParseAs(type, function.arguments[1].text));
    call.arguments.push_back(Expression::Constant(std::move(amount)));
  }
  // Text without any term is found only by itself.
  if (search->index == Tokenizer::kTerm && needle.get().text().value().empty()) {
    call = Apply(Op::kEqual, {Apply(Op::kStr, {Use(value)}), TextConstant("")});
  }
  test.clauses.clauses.emplace_back(Filter{std::move(call)});
  return test;
}

}  // namespace hopgraph::dql
