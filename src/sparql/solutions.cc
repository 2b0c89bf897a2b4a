// The SELECT clause and the solution modifiers. They always become, in this order:
// [Bind...] [Group] [Filter...] [Values] [Bind...] [Sort] Project [Distinct] [Slice].
#include <algorithm>
#include <charconv>
#include <iterator>
#include <limits>
#include <utility>

#include "base/text.h"
#include "sparql/query_parser.h"

namespace hopgraph::sparql {
namespace {

void MoveClauses(Relation& from, Relation& to) {
  std::ranges::move(from.clauses, std::back_inserter(to.clauses));
}

// A count too large for any result stands for the largest that the engine keeps.
uint64_t ReadCount(TermReader& in) {
  if (in.At(TokenType::kParameter)) {
    const Term count = in.ParameterTerm();
    if (count.kind != Kind::kInteger || count.signed_value() < 0) {
      in.Fail(fmt::format("{} must be an integer of at least 0 here", in.token().source));
    }
    in.Advance();
    return count.signed_value();
  }
  const std::string_view digits = in.token().source;
  if (!in.At(TokenType::kNumber) || !AllDigits(digits)) {
    in.FailExpecting("a whole number without a sign");
  }
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  uint64_t count = kLargest;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  in.Advance();
  return std::min(count, kLargest);
}

}  // namespace

QueryParser::Projection QueryParser::ParseProjection() {
  in_.Expect("SELECT");
  Projection projection{.distinct = in_.Accept("DISTINCT"), .is_select = true};
  if (!projection.distinct) in_.Accept("REDUCED");  // It permits keeping every row.
  projection.offset = in_.offset();
  projection.everything = in_.Accept("*");
  if (projection.everything) return projection;
  while (in_.At(TokenType::kVariable) || in_.At("(")) {
    Selected selected;
    if (in_.Accept("(")) {
      CountElements();
      selected.value = ParseExpression(&projection.grouping);
      in_.Expect("AS");
    }
    selected.offset = in_.offset();
    selected.variable = ReadVariable();
    if (selected.value) in_.Expect(")");
    projection.selected.push_back(std::move(selected));
    in_.Charge(sizeof(Selected));
  }
  if (projection.selected.empty()) in_.FailExpecting("'*', a variable or (expression AS ?name)");
  return projection;
}

Relation QueryParser::ParseSolutions(Relation where, size_t mark, Projection& projection) {
  Relation relation = std::move(where);
  Grouping& grouping = projection.grouping;
  if (in_.Accept("GROUP")) ParseGroupKeys(mark, grouping);
  Relation having;
  if (in_.Accept("HAVING")) {
    do {
      CountElements();
      having.clauses.emplace_back(Filter{ParseConstraint(&grouping)});
    } while (AtConstraint());
  }
  Relation ordering;
  if (in_.Accept("ORDER")) {
    Sort sort = ParseSortKeys(grouping, ordering);
    ordering.clauses.emplace_back(std::move(sort));
  }
  Slice slice = ParseSlice();

  const bool grouped = !grouping.group.keys.empty() || !grouping.group.aggregates.empty();
  if (grouped) ApplyGrouping(mark, projection, relation);
  MoveClauses(having, relation);
  if (in_.Accept("VALUES")) relation.clauses.push_back(ParseValues());
  ApplyProjection(mark, grouped, projection, relation);
  MoveClauses(ordering, relation);
  relation.clauses.emplace_back(Project{projection.outputs});
  if (projection.distinct) relation.clauses.emplace_back(Distinct{});
  if (slice.offset > 0 || slice.limit) relation.clauses.emplace_back(std::move(slice));
  return relation;
}

void QueryParser::ParseGroupKeys(size_t mark, Grouping& grouping) {
  in_.Expect("BY");
  std::vector<Var>& keys = grouping.group.keys;
  do {
    CountElements();
    const bool has_parentheses = in_.Accept("(");
    Expression value = has_parentheses                ? ParseExpression(nullptr)
                       : in_.At(TokenType::kVariable) ? ParsePrimary(nullptr)
                                                      : ParseConstraint(nullptr);
    Var key = 0;
    if (has_parentheses && in_.Accept("AS")) {
      const size_t offset = in_.offset();
      key = ReadVariable();
      if (value.op != Op::kVariable || value.variable != key) {
        DeclareAssigned(mark, key, offset);
        grouping.assignments.clauses.emplace_back(Bind{key, std::move(value)});
      }
    } else {
      key = AsVariable(std::move(value), "key", grouping.assignments);
    }
    if (has_parentheses) in_.Expect(")");
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  } while (in_.At(TokenType::kVariable) || AtConstraint());
}

Sort QueryParser::ParseSortKeys(Grouping& grouping, Relation& assignments) {
  in_.Expect("BY");
  Sort sort;
  do {
    CountElements();
    const bool descending = in_.Accept("DESC");
    if ((descending || in_.Accept("ASC")) && !in_.At("(")) in_.FailExpecting("'('");
    Expression value =
        in_.At(TokenType::kVariable) ? ParsePrimary(&grouping) : ParseConstraint(&grouping);
    sort.keys.push_back({AsVariable(std::move(value), "order", assignments), descending});
  } while (in_.At(TokenType::kVariable) || in_.At("ASC") || in_.At("DESC") || AtConstraint());
  return sort;
}

Slice QueryParser::ParseSlice() {
  Slice slice;
  if (in_.Accept("LIMIT")) slice.limit = ReadCount(in_);
  if (in_.Accept("OFFSET")) slice.offset = ReadCount(in_);
  if (!slice.limit && in_.Accept("LIMIT")) slice.limit = ReadCount(in_);
  return slice;
}

void QueryParser::ApplyGrouping(size_t mark, Projection& projection, Relation& relation) {
  if (projection.everything && projection.is_select) {
    in_.FailAt(projection.offset, "SELECT * cannot be used with GROUP BY or aggregates");
  }
  Group& group = projection.grouping.group;
  for (Aggregate& aggregate : group.aggregates) {
    if (aggregate.whole_row) aggregate.arguments = variables_.AllInScope(mark);
  }
  variables_.EndScope(mark);
  for (const Var key : group.keys) variables_.Declare(key);
  for (const Aggregate& aggregate : group.aggregates) variables_.Declare(aggregate.result);
  // Keys come first, as an aggregate may read one that GROUP BY assigns.
  std::vector<Clause>& assignments = projection.grouping.assignments.clauses;
  std::ranges::stable_partition(assignments, [&](const Clause& clause) {
    return variables_.InScope(mark, std::get<Bind>(clause).variable);
  });
  MoveClauses(projection.grouping.assignments, relation);
  relation.clauses.emplace_back(std::move(group));
}

void QueryParser::CheckGrouped(size_t mark, const Expression& expression, size_t offset) {
  if (expression.op == Op::kVariable && !variables_.InScope(mark, expression.variable)) {
    in_.FailAt(offset, fmt::format("?{} is neither in GROUP BY nor inside an aggregate",
                                   variables_.label(expression.variable)));
  }
  for (const Expression& argument : expression.arguments) CheckGrouped(mark, argument, offset);
}

void QueryParser::ApplyProjection(size_t mark, bool grouped, Projection& projection,
                                  Relation& relation) {
  for (Selected& selected : projection.selected) {
    if (grouped && projection.is_select) {
      const Expression variable = Expression::Variable(selected.variable);
      CheckGrouped(mark, selected.value ? *selected.value : variable, selected.offset);
    }
    if (selected.value) {
      DeclareAssigned(mark, selected.variable, selected.offset);
      relation.clauses.emplace_back(Bind{selected.variable, *std::move(selected.value)});
    } else {
      variables_.Declare(selected.variable);
    }
  }
  if (!projection.everything) {
    variables_.EndScope(mark);
    for (const Selected& selected : projection.selected) variables_.Declare(selected.variable);
  }
  projection.outputs = variables_.AllInScope(mark);
}

}  // namespace hopgraph::sparql
