#include "expr/dql_values.h"
#include "expr/ordering.h"
#include "fixture.h"
#include "term/facets.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

using DqlFunctionsTest = QueryTest;

TEST_F(DqlFunctionsTest, GivesDgraphsAnswers) {
  const std::pair<const char*, const char*> cases[] = {
      {"(dql:math '/' 7 2)", "3"},
      {"(dql:math '/' 7 2e0)", "3.5e0"},
      {"(dql:math '/' 48038396025285290 2)", "24019198012642645"},
      {"(dql:math '%' -7 2)", "-1"},
      {"(dql:math '%' -9223372036854775808 -1)", "0"},
      {"(dql:math '%' 2.5e0 2)", "0.5e0"},
      {"(dql:math '+' '1'^^long 0.5)", "1.5e0"},
      {"(dql:math 'pow' 7 2)", "49e0"},
      {"(dql:math 'logbase' 4 2)", "2e0"},
      {"(dql:math 'logbase' 4 1)", "UNDEF"},
      {"(dql:math 'sqrt' -1)", "UNDEF"},
      {"(dql:math 'floor' 7)", "7"},
      {"(dql:math 'ceil' 1.5e0)", "2e0"},
      {"(dql:math 'max' 7 2.5e0)", "7e0"},
      {"(dql:math 'min' 'b' 'a')", "'a'"},
      {"(dql:math '>' 9007199254740993 9007199254740992e0)", "true"},
      {"(dql:math '==' '2000-01-01T01:00:00+01:00'^^dateTime '2000-01-01'^^date)", "true"},
      {"(dql:math '<' true false)", "UNDEF"},
      {"(dql:math '+' '1' 1)", "UNDEF"},
      {"(dql:math '+' UNDEF 1)", "UNDEF"},
      {"(dql:math 'cond' false 1 'b')", "'b'"},
      {"(dql:math 'cond' 1 1 2)", "UNDEF"},
      {"(> (dql:math 'since' '2020-01-01'^^date) 100000000)", "true"},
      {"(dql:math '*' 2 '[1,2]'^^dql:float32vector)", "'[2,4]'^^dql:float32vector"},
      {"(dql:math '-' '[1,2]'^^dql:float32vector '[3,1]')", "'[-2,1]'^^dql:float32vector"},
      {"(dql:math 'dot' '[1,2]'^^dql:float32vector '[3,4]'^^dql:float32vector)", "11e0"},
      {"(dql:math '+' '[1,2]'^^dql:float32vector 1)", "UNDEF"},
      {"(dql:math '/' '2'^^dql:bigfloat 3)",
       "'0.666666666666666666666666666666666666666666666666666666666667'^^dql:bigfloat"},
      {"(dql:math 'sqrt' '2'^^dql:bigfloat)",
       "'1.41421356237309504880168872420969807856967187537694807317668'^^dql:bigfloat"},
      {"(dql:math 'floor' '-1.5'^^dql:bigfloat)", "'-2'^^dql:bigfloat"},
      {"(dql:compare 2 '10')", "-1"},
      {"(dql:compare '2' 10)", "1"},
      {"(dql:compare 1 1.5e0)", "-1"},
      {"(dql:compare 1 'x')", "UNDEF"},
      {"(dql:compare 'a'@en 'a')", "0"},
      {"(dql:compare '2000-06-01T00:00:00Z'^^dateTime '2000')", "1"},
      {"(dql:compare '99.0000000000000000000001'^^dql:bigfloat '99')", "1"},
      {"(dql:convert '12' 3)", "12"},
      {"(dql:convert 'x' 3)", "UNDEF"},
      {"(dql:convert 'secret' 8)", "UNDEF"},
      {"(dql:checkPassword 'secret' 'secret')", "false"},
      {"(dql:checkPassword '$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW'"
       "^^dql:password 'U*U')",
       "true"},
  };
  for (const auto& [expression, result] : cases) {
    EXPECT_EQ(Unwrap(Evaluate(expression))[0], ParseTerm(result).get()) << expression;
  }
}

TEST_F(DqlFunctionsTest, FailsTheQueryRatherThanGiveAWrongNumber) {
  for (const char* expression : {
           "(dql:math '+' 9223372036854775807 1)",
           "(dql:math '/' -9223372036854775808 -1)",
           "(dql:math 'u-' -9223372036854775808)",
           "(dql:math '/' 1 0)",
           "(dql:math '%' 1e0 0)",
           "(dql:math '/' '1'^^dql:bigfloat 0)",
           "(dql:math '+' '[1]'^^dql:float32vector '[1,2]'^^dql:float32vector)",
           "(dql:math '+' 1)",
       }) {
    EXPECT_TRUE(absl::IsInvalidArgument(Evaluate(expression).status())) << expression;
  }
}

TEST_F(DqlFunctionsTest, TypedColumnsAgreeWithSingleValues) {
  const Column columns[] = {ParseColumn("3 -2 7 1"), ParseColumn("2.5e0 -1e0 7e0 0.5e0"),
                            ParseColumn("4 1.5e0 '2'^^int 9")};
  TextArena arena;
  for (const std::string name :
       {"+",  "-", "*",  "/",  "%",  "pow", "logbase", "dot", "min", "max", "<",
        "<=", ">", ">=", "==", "!=", "u-",  "floor",   "ln",  "exp", "sqrt"}) {
    const size_t count = expr::FindMathOp(name, 2) ? 2 : 1;
    const std::string call = "(dql:math '" + name + (count == 2 ? "' ?0 ?1)" : "' ?0)");
    for (const Column& a : columns) {
      for (const Column& b : columns) {
        const Column results = Unwrap(Evaluate(call, BatchOf({a, b})));
        for (size_t row = 0; row < a.size(); ++row) {
          const Term operands[] = {a[row], b[row]};
          EXPECT_EQ(results[row], Unwrap(expr::ApplyMath(*expr::FindMathOp(name, count),
                                                         {operands, count}, arena)))
              << name << " " << ToString(a[row]) << " " << ToString(b[row]);
        }
      }
    }
  }
}

TEST_F(DqlFunctionsTest, SortKeysAscend) {
  const std::pair<const char*, const char*> cases[] = {
      {"''", "'Z' 'a'@en 'b' 'ö'"},
      {"'de'", "'a' 'öffnen' 'Zug'"},
      {"'sv'", "'a' 'zon' 'öppna'"},
      {"''",
       "'-20'^^dql:bigfloat '-1.5'^^dql:bigfloat '-1'^^dql:bigfloat '0'^^dql:bigfloat "
       "'1e-9'^^dql:bigfloat '99'^^dql:bigfloat '100'^^dql:bigfloat"},
      {"''", "'2000-01-01T03:00:00+05:00'^^dateTime '2000-01-01'^^date"},
  };
  for (const auto& [language, values] : cases) {
    const Column keys = Unwrap(
        Evaluate("(dql:sortKey ?0 " + std::string(language) + ")", BatchOf({ParseColumn(values)})));
    for (size_t row = 1; row < keys.size(); ++row) {
      EXPECT_TRUE(CompareForOrder(keys[row - 1], keys[row]) < 0) << values << " at " << row;
    }
  }
}

TEST_F(DqlFunctionsTest, ReadsFacetsAndOrdersByUid) {
  Column packed;
  const Facet facets[] = {{"w", Term::Integer(3)}};
  packed.Append(PackFacets(facets, packed.arena()));
  packed.Append({});
  EXPECT_EQ(Unwrap(Evaluate("(dql:facet ?0 'w')", BatchOf({packed}))), ParseColumn("3 UNDEF"));

  const Column nodes(Kind::kNode, Buffer<uint64_t>(1, NodeOfUid(5)));
  EXPECT_EQ(Unwrap(Evaluate("(dql:after #16 ?0)", BatchOf({nodes}))), ParseColumn("true"));
}

}  // namespace
}  // namespace hopgraph
