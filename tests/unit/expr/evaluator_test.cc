#include <fmt/core.h>

#include <map>
#include <random>

#include "expr/value.h"
#include "fixture.h"

namespace hopgraph {
namespace {

using EvaluatorTest = QueryTest;

// `terms` with an unbound row after them, which no typed loop accepts.
Column Mixed(Column terms) {
  terms.Append({});
  return terms;
}

Column Repeat(Term term, size_t rows) { return Column::Repeat(OwnedTerm(term), rows); }

std::vector<Column> TypedColumns() {
  std::map<Kind, Column> by_kind;
  const Column& terms = AwkwardTerms();
  for (size_t row = 0; row < terms.size(); ++row) by_kind[terms.kind(row)].Append(terms[row]);
  // These lack the extremes, which send a whole batch down the generic path.
  std::vector columns = {ParseColumn("0 1 -1 7"), ParseColumn("0.0 0.1 -2.5 1.25"),
                         ParseColumn("#16 #17")};
  for (const auto& [kind, column] : by_kind) columns.push_back(column);
  return columns;
}

TEST_F(EvaluatorTest, TypedLoopsAgreeWithTheGenericPath) {
  const auto columns = TypedColumns();
  Column others = AwkwardTerms();
  others.Append(Term::Node(16));
  for (const char* name : {"=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/"}) {
    for (const bool swap : {false, true}) {
      const Expression both = ParseExpression(fmt::format("({} ?{:d} ?{:d})", name, swap, !swap));
      for (size_t i = 0; i < others.size(); ++i) {
        Expression with_constant = both;
        with_constant.arguments[swap ? 0 : 1] = Expression::Constant(OwnedTerm(others[i]));
        for (const Column& typed : columns) {
          const Column other = Repeat(others[i], typed.size());
          const Column generic =
              Unwrap(Evaluate(both, BatchOf({Mixed(typed), Mixed(other)}))).Slice(0, typed.size());
          ASSERT_EQ(Unwrap(Evaluate(both, BatchOf({typed, other}))), generic)
              << name << ToString(others[i]);
          ASSERT_EQ(Unwrap(Evaluate(with_constant, BatchOf({typed}))), generic)
              << name << ToString(others[i]);
        }
      }
    }
  }
}

TEST_F(EvaluatorTest, InIsADisjunctionOfEqualities) {
  const Column& terms = AwkwardTerms();
  const Batch batch = BatchOf({terms, Repeat(Term::Integer(7), terms.size())});
  std::mt19937 random(1);
  for (size_t round = 0; round < 500; ++round) {
    Expression in{.op = Op::kIn, .arguments = {Expression::Variable(0)}};
    Expression any{.op = Op::kOr};
    for (size_t i = 0; i <= round % 4; ++i) {
      const Term term = terms[i == 0 ? round % terms.size() : random() % terms.size()];
      in.arguments.push_back(i == 3 ? Expression::Variable(1)
                                    : Expression::Constant(OwnedTerm(term)));
      any.arguments.push_back(
          {.op = Op::kEqual, .arguments = {Expression::Variable(0), in.arguments.back()}});
    }
    ASSERT_EQ(Unwrap(Evaluate(in, batch)), Unwrap(Evaluate(any, batch))) << ToString(in, {});
  }
}

TEST_F(EvaluatorTest, ABatchGivesWhatItsRowsGiveAlone) {
  std::mt19937 random(2);
  Selection left(300);
  Selection right(300);
  for (uint32_t& row : left) row = random() % AwkwardTerms().size();
  for (uint32_t& row : right) row = random() % AwkwardTerms().size();
  const Column a = AwkwardTerms().Gather(left);
  const Column b = AwkwardTerms().Gather(right);
  const Batch batch = BatchOf({a, b});
  for (const char* text :
       {"(IF ?0 (IF (< ?1 1) ?0 'x') (COALESCE (+ ?0 ?1) (STR ?1)))",
        "(|| (&& ?0 (! ?1) (isNUMERIC ?1)) (> ?0 ?1) (= (LANG ?0) 'en'))", "(MD5 (STR ?0))",
        "(REPLACE (STR ?0) (STR ?1) '<$0>' 'i')", "(DATATYPE ?0)", "(IRI (STR ?0))",
        "(CONCAT (UCASE ?0) (xsd:string ?1))", "(YEAR ?0)", "(xsd:decimal ?0)"}) {
    const auto evaluator = Unwrap(Evaluator::Compile(ParseExpression(text), context_));
    Column alone;
    Selection true_rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      alone.AppendCopies(
          Unwrap(evaluator->Evaluate(BatchOf({a.Slice(row, row + 1), b.Slice(row, row + 1)}))));
      if (expr::EffectiveBoolean(alone[row]) == expr::Truth::kTrue) true_rows.push_back(row);
    }
    EXPECT_EQ(Unwrap(evaluator->Evaluate(batch)), alone) << text;
    EXPECT_EQ(Unwrap(evaluator->Select(batch)), true_rows) << text;
  }
}

TEST_F(EvaluatorTest, AsksForNamesOnceABatchAndOnlyWhenItNeedsThem) {
  const Batch batch = BatchOf({ParseColumn("#16 #17 #16 #18")});
  const std::pair<const char*, int> cases[] = {
      {"(&& (BOUND ?0) (!= ?0 #17) (IN ?0 #16 1) (! (isLITERAL ?0)) (sameTerm ?0 ?0))", 0},
      {"(|| (BOUND ?0) (STR ?0))", 0},
      {"(IF (isLITERAL ?0) (STR ?0) 1)", 0},
      {"(COALESCE ?0 (STR ?0))", 0},
      {"(STR ?0)", 1},
      {"(IRI (STR ?0))", 2},
  };
  for (const auto& [text, calls] : cases) {
    names_.calls = 0;
    EXPECT_OK(Evaluate(text, batch));
    EXPECT_EQ(names_.calls, calls) << text;
  }
}

TEST_F(EvaluatorTest, BlankNodesBelongToTheirRow) {
  Batch batch = BatchOf({ParseColumn("'a' 'a'"), ParseColumn("'a' 'b'")});
  const Column alone = Unwrap(Evaluate("(BNODE ?0)", batch));
  EXPECT_NE(alone[0], alone[1]);
  batch.Set(2, Share(Unwrap(Evaluate("(BNODE)", batch))));
  const Column first = Unwrap(Evaluate("(BNODE ?0 ?2)", batch));
  const Column second = Unwrap(Evaluate("(BNODE ?1 ?2)", batch));
  EXPECT_TRUE(first[0].is_blank_name());
  EXPECT_EQ(first[0], second[0]);
  EXPECT_NE(first[1], second[1]);
  EXPECT_NE(first[0], first[1]);
}

TEST_F(EvaluatorTest, LimitsEndTheQuery) {
  const OwnedTerm long_text(Kind::kString, std::string(1 << 20, 'a'));
  const Batch one_row = BatchOf({Column::Repeat(long_text, 1)});
  EXPECT_EQ(Evaluate("(REPLACE ?0 'a' ?0)", one_row).status().code(),
            absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(Evaluate("(REGEX ?0 '(a)\\1')", one_row).status().code(),
            absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(Evaluate("(REGEX ?0 'a{1001}')", one_row).status().code(),
            absl::StatusCode::kInvalidArgument);

  Reservation most(budget_);
  ASSERT_OK(most.Resize(budget_.limit() - (8 << 20)));
  EXPECT_OK(Evaluate("(CONCAT ?0 'b')", one_row));
  EXPECT_EQ(Evaluate("(CONCAT ?0 'b')", BatchOf({Column::Repeat(long_text, 16)})).status().code(),
            absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(budget_.reserved(), most.bytes());
}

TEST(ExpressionTest, PrintsAsSparqlAndKnowsWhatIsVolatile) {
  const std::string names[] = {"age"};
  const Expression expression = ParseExpression("(&& (> (+ ?0 1) (RAND)) (! (IN ?1 'a' true)))");
  EXPECT_EQ(ToString(expression, names), R"((((?age + 1) > RAND()) && !((?_1 IN ("a", true)))))");
  EXPECT_TRUE(IsVolatile(expression));
  EXPECT_FALSE(IsVolatile(expression.arguments[1]));
}

}  // namespace
}  // namespace hopgraph
