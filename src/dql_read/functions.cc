#include "dql_read/functions.h"

#include <algorithm>

#include "catalog/conversion.h"
#include "dql_read/comparisons.h"
#include "dql_read/lists.h"
#include "dql_read/patterns.h"
#include "dql_read/search_functions.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::dql {
namespace {

Test IsAmong(std::span<const NodeId> nodes, const Subject& subject) {
  return {{{MakeValues({subject.node}, {NodeColumn(nodes)})}}};
}

// The attribute has one of these very terms, which the value index finds at once.
Test HasAnyOf(const Predicate& predicate, const Attribute& attribute, Column terms,
              const Subject& subject) {
  if (terms.size() == 1) {
    return {.clauses = {{Step(predicate, attribute, subject.node, OwnedTerm(terms[0]))}},
            .ascending = true};
  }
  Lists distinct = OneList(std::move(terms));
  PutInUidOrder(distinct);
  const Var value = subject.plan.NewVariable();
  return {
      {{MakeValues({value}, {distinct.values}), Step(predicate, attribute, subject.node, value)}},
      HasOneValue(predicate, attribute)};
}

// Numbers compare across int and float; for other types the operands must convert.
StatusOr<Expression> CompareLike(Term sample, const Function& function, Var value,
                                 const Column& operands) {
  const ValueType type = TypeOf(sample);
  if (type != ValueType::kInt && type != ValueType::kFloat) {
    HG_RETURN_IF_ERROR(ConvertAll(operands, type).status());
    return CompareConverting(function.name, Use(value), operands);
  }
  StatusOr<Column> numbers = operands;
  if ((operands.kinds() & ~(KindBit(Kind::kInteger) | KindBit(Kind::kDouble))) != 0) {
    numbers = ConvertAll(operands, type);
    if (!numbers.ok()) numbers = ConvertAll(operands, ValueType::kFloat);
  }
  HG_RETURN_IF_ERROR(numbers.status());
  return CompareDirectly(function.name, Use(value), *numbers);
}

StatusOr<Test> CompareKnownValues(const Function& function, const Column& nodes,
                                  const Column& values, const Column& operands,
                                  const Subject& subject) {
  if (values.empty()) return IsAmong({}, subject);
  const Var value = subject.plan.NewVariable();
  HG_ASSIGN_OR_RETURN(Expression condition, CompareLike(values[0], function, value, operands));
  return Test{{{MakeValues({subject.node, value}, {nodes, values}), Filter{std::move(condition)}}}};
}

// Nodes without the predicate cannot be listed, so a root function may not ask for them.
Status CheckRootCount(const Function& function, const Predicate& predicate, const Column& counts) {
  if (!predicate.open && !predicate.schema->count) {
    return MissingIndex(function, "@count");
  }
  const int64_t least = function.name == "gt" ? 0 : function.name == "lt" ? 2 : 1;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i].signed_value() < least) {
      return InvalidArgument("a root function cannot search for a count of zero or less");
    }
  }
  return OkStatus();
}

StatusOr<Test> CompareCounts(const Function& function, const Column& operands,
                             const Subject& subject) {
  const Attribute& attribute = function.source.attribute;
  HG_ASSIGN_OR_RETURN(const Column limits, ConvertAll(operands, ValueType::kInt));
  if (!subject.at_root) {
    HG_ASSIGN_OR_RETURN(const Buffer<NodeId> nodes, subject.candidates());
    HG_ASSIGN_OR_RETURN(const Column counts, CountValues(subject.session, attribute, nodes));
    return CompareKnownValues(function, NodeColumn(nodes), counts, limits, subject);
  }
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, subject.session.Resolve(attribute));
  HG_RETURN_IF_ERROR(CheckRootCount(function, *predicate, limits));
  Test test;
  AddValues(*predicate, attribute, subject.node, subject.plan, test.clauses);
  const Var count = subject.plan.NewVariable();
  test.clauses.clauses.emplace_back(Group{{subject.node}, {{.result = count}}});
  test.clauses.clauses.emplace_back(Filter{CompareDirectly(function.name, Use(count), limits)});
  return test;
}

Status CheckComparable(const Function& function, const Predicate& predicate, bool at_root) {
  const bool equality = function.name == "eq";

  const PredicateSchema& schema = *predicate.schema;
  const ValueType type = schema.type;
  if (type == ValueType::kUid || type == ValueType::kGeo || type == ValueType::kPassword ||
      type == ValueType::kVector || (type == ValueType::kBool && !equality && at_root)) {
    return InvalidArgument("{} cannot compare {}, whose type is {}", function.name, schema.name,
                           NameOf(type));
  }
  const bool is_text = type == ValueType::kString || type == ValueType::kDefault;
  const auto serves = [&](const IndexSchema& index) {
    if (!is_text || index.tokenizer == Tokenizer::kExact) return true;
    return equality && index.tokenizer != Tokenizer::kTrigram;
  };
  if (!at_root || std::ranges::any_of(schema.indexes, serves)) return OkStatus();
  return MissingIndex(function, is_text                        ? "exact"
                                : type == ValueType::kDateTime ? "day"
                                                               : NameOf(type));
}

Test CompareTyped(const Function& function, const Predicate& predicate, const Column& operands,
                  const Subject& subject) {
  const Attribute& attribute = function.source.attribute;
  const bool any_language = !attribute.languages.empty() && LanguageOf(attribute).empty();
  // Zeros, and times in different zones, are equal without being the same term.
  constexpr KindSet kEqualOnlyToItself = KindBit(Kind::kString) | KindBit(Kind::kLangString) |
                                         KindBit(Kind::kInteger) | KindBit(Kind::kBoolean);
  if (function.name == "eq" && !predicate.converts() && !any_language &&
      (operands.kinds() & ~kEqualOnlyToItself) == 0) {
    return HasAnyOf(predicate, attribute, operands, subject);
  }
  Test test{.distinct = HasOneValue(predicate, attribute)};
  const Var value = AddValues(predicate, attribute, subject.node, subject.plan, test.clauses);
  const bool direct = attribute.languages.empty() && !predicate.Is(ValueType::kBigFloat);
  test.clauses.clauses.emplace_back(
      Filter{(direct ? CompareDirectly : CompareConverting)(function.name, Use(value), operands)});
  return test;
}

// An open predicate may hold any type, so each reading of the operands has a branch.
Test CompareOpen(const Function& function, const Predicate& predicate, const Column& operands,
                 const Subject& subject) {
  const Attribute& attribute = function.source.attribute;
  Union readings;
  const auto add = [&](const StatusOr<Column>& typed) {
    if (!typed.ok()) return false;
    Relation& branch = readings.branches.emplace_back();
    const Var value = AddValues(predicate, attribute, subject.node, subject.plan, branch);
    branch.clauses.emplace_back(
        Filter{(attribute.languages.empty() ? CompareDirectly : CompareConverting)(
            function.name, Use(value), *typed)});
    return true;
  };
  add(ConvertAll(operands, ValueType::kString));
  if (attribute.languages.empty()) {
    if (!add(ConvertAll(operands, ValueType::kInt))) add(ConvertAll(operands, ValueType::kFloat));
    if (function.name == "eq") add(ConvertAll(operands, ValueType::kBool));
    if (add(ConvertAll(operands, ValueType::kDateTime)) && operands.Is(Kind::kString)) {
      Column dates;
      for (size_t i = 0; i < operands.size(); ++i) {
        dates.Append(MakeLiteral(operands[i].text().value(), xsd::kDate, dates.arena()));
      }
      if (dates.Is(Kind::kDate)) add(dates);
    }
  }
  if (readings.branches.size() == 1) return {std::move(readings.branches[0]), false};
  return {{{std::move(readings)}}, false};
}

StatusOr<Test> CompileComparison(const Function& function, const Subject& subject) {
  Session& session = subject.session;
  const Source& source = function.source;
  if (source.type == Source::Type::kLength) {
    HG_ASSIGN_OR_RETURN(const bool holds,
                        CompareLength(function, session.variable(source.variable).size()));
    return Test{{{Filter{Constant(Term::Boolean(holds))}}}};
  }
  HG_ASSIGN_OR_RETURN(const Column operands, OperandsOf(session, function));
  if (operands.empty()) return IsAmong({}, subject);
  if (source.type == Source::Type::kCount) return CompareCounts(function, operands, subject);
  if (source.type == Source::Type::kValue) {
    const Binding& variable = session.variable(source.variable);
    return CompareKnownValues(function, variable.nodes, variable.values, operands, subject);
  }
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(source.attribute));
  if (predicate->open) return CompareOpen(function, *predicate, operands, subject);
  HG_RETURN_IF_ERROR(CheckComparable(function, *predicate, subject.at_root));
  if (predicate->Is(ValueType::kBool) && function.name != "eq") return IsAmong({}, subject);
  HG_ASSIGN_OR_RETURN(const Column typed,
                      ConvertAll(operands, predicate->schema->type, LanguageOf(source.attribute)));
  return CompareTyped(function, *predicate, typed, subject);
}

StatusOr<Test> CompileFunctionOf(const Function& function, const Subject& subject) {
  Session& session = subject.session;
  const Attribute& attribute = function.source.attribute;
  if (function.name == "uid") {
    HG_ASSIGN_OR_RETURN(const Buffer<NodeId> nodes, NodesOf(session, function.arguments));
    return IsAmong(nodes, subject);
  }
  if (function.name == "type") {
    HG_ASSIGN_OR_RETURN(const Predicate* types, session.FindPredicate(kTypePredicate));
    HG_ASSIGN_OR_RETURN(Column names, OperandsOf(session, function));
    return HasAnyOf(*types, {}, std::move(names), subject);
  }
  if (!attribute.name.empty()) {
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.FindPredicate(attribute.name));
    if (!predicate->exists()) return IsAmong({}, subject);
  }
  if (IsComparison(function.name)) return CompileComparison(function, subject);
  if (function.source.type != Source::Type::kAttribute) {
    return InvalidArgument("{} tests a predicate, not a count or a variable", function.name);
  }
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(attribute));
  if (function.name == "has") {
    Test test{.distinct = HasOneValue(*predicate, attribute), .ascending = !attribute.reverse};
    AddValues(*predicate, attribute, subject.node, subject.plan, test.clauses);
    // The objects of such a predicate need not be nodes.
    if (attribute.reverse && (predicate->open || predicate->converts())) {
      test.clauses.clauses.emplace_back(
          Filter{Apply(Op::kNot, {Apply(Op::kIsLiteral, {Use(subject.node)})})});
    }
    return test;
  }
  if (function.name == "uid_in") {
    HG_ASSIGN_OR_RETURN(const Buffer<NodeId> nodes, NodesOf(session, function.arguments));
    return HasAnyOf(*predicate, attribute, NodeColumn(nodes), subject);
  }
  return CompileSearch(function, *predicate, subject);
}

}  // namespace

StatusOr<Test> CompileFunction(const Function& function, const Subject& subject) {
  StatusOr<Test> test = CompileFunctionOf(function, subject);
  if (!test.ok()) return At(function.place, test.status());
  return test;
}

StatusOr<Buffer<NodeId>> NodesOf(const Session& session, std::span<const Argument> arguments) {
  Buffer<NodeId> nodes;
  for (const Argument& argument : arguments) {
    if (argument.type == Argument::Type::kText) {
      const std::optional<NodeId> node = ParseUid(argument.text);
      if (!node) return InvalidArgument("\"{}\" is not a uid", argument.text);
      nodes.push_back(*node);
      continue;
    }
    const Binding& variable = session.variable(argument.text);
    nodes.append(variable.nodes.payloads());
    if (variable.total.get().bound()) nodes.push_back(kTotalNode);
  }
  if (arguments.size() == 1) return nodes;
  return FrontierOf(Column(Kind::kNode, std::move(nodes))).nodes;
}

StatusOr<Column> CountValues(Session& session, const Attribute& attribute,
                             std::span<const NodeId> nodes) {
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(attribute));
  session.CountRead(attribute.name, nodes.size());
  PlanBuilder plan;
  const Sources sources = AddSources(nodes, plan);
  AddValues(*predicate, attribute, sources.node, plan, plan.relation());
  const Var count = plan.NewVariable();
  plan.Add(Group{sources.partition, {{.result = count}}});
  HG_ASSIGN_OR_RETURN(const std::vector<Column> found,
                      session.Run(std::move(plan), {sources.row, count}));
  Buffer<uint64_t> counts(nodes.size(), Term::Integer(0).payload);
  for (size_t i = 0; i < found[1].size(); ++i)
    counts[PositionAt(found[0], i)] = found[1][i].payload;
  return Column(Kind::kInteger, std::move(counts));
}

}  // namespace hopgraph::dql
