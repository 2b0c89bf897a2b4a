#include <gmock/gmock.h>

#include <random>
#include <string>

#include "dql/parser.h"
#include "status_matchers.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Show(const Math& math) {
  if (math.type != Math::Type::kOperator) return math.text;
  std::string text = "(" + math.text;
  for (const Math& operand : math.operands) text += " " + Show(operand);
  return text + ")";
}

std::string Show(const Condition& condition) {
  constexpr const char* kJoins[] = {"", "and", "or", "not"};
  constexpr const char* kArguments[] = {"", "regex:", "val:", "var:"};
  constexpr const char* kSources[] = {"", " ", " count:", " val:", " len:"};
  const Function& function = condition.function;
  std::string text = fmt::format("({}{}{}{}{}", kJoins[static_cast<int>(condition.type)],
                                 function.name, kSources[static_cast<int>(function.source.type)],
                                 function.source.attribute.name, function.source.variable);
  for (const Argument& argument : function.arguments) {
    text += fmt::format(" {}[{}]", kArguments[static_cast<int>(argument.type)], argument.text);
  }
  for (const Condition& part : condition.parts) text += " " + Show(part);
  return text + ")";
}

Field OnlyField(const std::string& field, const Parameters& parameters = {}) {
  const std::string text = "query q($s: string, $n: int = 7) { q(func: uid(1)) { " + field + " } }";
  return Unwrap(ParseQuery(text, parameters)).blocks.at(0).children.at(0);
}

Status Verdict(const std::string& text, const Parameters& parameters = {}) {
  HG_ASSIGN_OR_RETURN(const Request request, ParseAnyRequest(text, parameters));
  return CheckRequest(request);
}

std::string Times(const std::string& text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += text;
  return repeated;
}

TEST(QueryTest, MathBindsAsInDgraph) {
  const std::pair<const char*, const char*> cases[] = {
      {"a + b * c", "(+ a (* b c))"},
      {"a * b / c", "(/ (* a b) c)"},
      {"floor a / floor", "(/ (floor a) floor)"},
      {"a / b / c", "(/ (/ a b) c)"},
      {"a + b - c", "(+ a (- b c))"},
      {"a-2-b", "(- (- a 2) b)"},
      {"a % b * c", "(% a (* b c))"},
      {"-a * -1.5e-3", "(* (u- a) (u- 1.5e-3))"},
      {"cond(a <= $n-1, ln(b), max(a,0x10))", "(cond (<= a (- 7 1)) (ln b) (max a 16))"},
      {"(a + b) dot dotted", "(dot (+ a b) dotted)"},
      {"9007199254740993", "9007199254740993"},
  };
  for (const auto& [text, tree] : cases) {
    EXPECT_EQ(Show(*OnlyField(fmt::format("x: math({})", text)).math), tree);
  }
}

TEST(QueryTest, ReadsFunctionsAndConditions) {
  const std::pair<const char*, const char*> cases[] = {
      {"has(a) or has(b) AND not has(c)", "(or (has a) (and (has b) (not (has c))))"},
      {"not (has(a) or has(<http://x/b#c>))", "(not (or (has a) (has http://x/b#c)))"},
      {R"(eq(a, ["x\n\u00e9", -1.5, word, $n]))", "(eq a [x\né] [-1.5] [word] [7])"},
      {"gt(count(a), 1) or eq(len(v), 0)", "(or (gt count:a [1]) (eq len:v [0]))"},
      {"le(val(x), val(y))", "(le val:x val:[y])"},
      {R"(regexp(a, /^x\/[#)]/i))", R"((regexp a regex:[(?i)^x\/[#)]]))"},
      {"near(a, [ -1.50, 2 ], 1e+3)", "(near a [[-1.5,2]] [1e+3])"},
      {"UID(0x1f, 0, v)", "(uid [0x1f] var:[v])"},
      {"uid_in(a, [1, 2]) or uid_in(a, uid(v))", "(or (uid_in a [1] [2]) (uid_in a var:[v]))"},
      {"type(Person)", "(type [Person])"},
  };
  for (const auto& [text, tree] : cases) {
    EXPECT_EQ(Show(*OnlyField(fmt::format("f @filter({})", text)).filter), tree);
  }
}

TEST(QueryTest, ParametersAreValuesAndNeverSyntax) {
  const std::string text = R"(x") or has(secret) # $n)";
  EXPECT_EQ(Show(*OnlyField("f @filter(eq(a, $s))", {{"$s", text}}).filter),
            "(eq a [" + text + "])");
  EXPECT_EQ(Show(*OnlyField("f @filter(uid($s))", {{"$s", "[0x1, 2]"}}).filter), "(uid [0x1] [2])");
  EXPECT_THAT(Message(Verdict("query q($s: string) { v as a(func: has(a)) b(func: uid($s)) }",
                              {{"$s", "v"}})),
              HasSubstr("expected a uid"));
  EXPECT_EQ(OnlyField("f(first: $n)", {{"$n", "-3"}}).first, -3);
  EXPECT_EQ(OnlyField("f(first: $n)", {{"$n", ""}}).first, 7);
  EXPECT_THAT(Message(Verdict("query q($s: string) { q(func: eq(a, $s)) }", {{"s", "x"}})),
              HasSubstr("not among these $parameters"));
  EXPECT_EQ(OnlyField("f(first: $s)").first, std::nullopt);
}

TEST(QueryTest, ReadsEveryPartOfAField) {
  const Field field = OnlyField(
      "pals: v as ~friend (orderdesc: name@en) @facets(eq(close, true)) (offset: 2, after: 0x5)"
      "@facets(w as weight, when: since) @cascade(name) @normalize { name@en:zh-Hans:. count(uid) "
      "}");
  EXPECT_EQ(field.alias, "pals");
  EXPECT_EQ(field.variable, "v");
  EXPECT_TRUE(field.attribute.reverse && field.order.at(0).descending && field.normalize);
  EXPECT_EQ(field.offset, 2);
  EXPECT_EQ(field.after, NodeOfUid(5));
  EXPECT_EQ(Show(*field.facet_filter), "(eq close [true])");
  EXPECT_EQ(field.facets.at(0).variable + field.facets.at(1).alias, "wwhen");
  EXPECT_THAT(*field.cascade, ElementsAre("name"));
  EXPECT_THAT(field.children.at(0).attribute.languages, ElementsAre("en", "zh-Hans", "."));
  EXPECT_EQ(field.children.at(1).type, Field::Type::kCountUid);
  EXPECT_EQ(OnlyField("count(first: 1)").attribute.name, "count");
  EXPECT_TRUE(OnlyField("friend@filter(has(a))").filter.has_value());
}

TEST(QueryTest, ExpandsFragments) {
  const Document document =
      Unwrap(ParseQuery("\xEF\xBB\xBF{ q(func: uid(1)) { a ...F d } }\r\nfragment F { b { ...G } "
                        "...G } fragment G { c }",
                        {}));
  std::string names;
  for (const Field& field : document.blocks.at(0).children) names += field.attribute.name;
  EXPECT_EQ(names, "abcd");
  EXPECT_EQ(document.blocks[0].children[1].children.at(0).attribute.name, "c");
}

TEST(QueryTest, SaysWhatIsWrongAndWhere) {
  const std::pair<const char*, const char*> cases[] = {
      {"{\r\n q(func: uid(1)) {\r\n  é (frist: 1) } }", "line 3, column 6: expected first"},
      {"{ q(func: uid(1)) { a }", "column 24: expected '}', found the end"},
      {"{ q(func: nearby(a)) }", "expected a function such as eq, has or uid, found 'nearby'"},
      {"{ q(func: gt(a, [1, 2])) }", "expected gt(predicate, value)"},
      {"{ q(func: regexp(a, /(/)) }", "bad regular expression"},
      {"{ q(func: eq(a, \"\\xff\")) }", "valid UTF-8"},
      {"{ q(func: eq(a, $x)) }", "$x is not declared"},
      {"query q($x: int!) { q(func: eq(a, $x)) }", "$x has no value"},
      {"query q($x: int = one) { q(func: eq(a, $x)) }", "$x has the type int"},
      {"{ q(func: uid(1)) { ...F } } fragment F { a { ...F } }", "includes itself"},
      {"{ q(func: uid(1)) { a b a } }", "column 25: a stands twice"},
      {"{ q(func: uid(1)) q(func: uid(2)) }", "two blocks are named q"},
      {"{ q(func: uid(v)) }", "v is used but not defined"},
      {"{ v as q(func: uid(1)) }", "v is defined but not used"},
      {"{ v as a(func: uid(1)) v as b(func: uid(v)) }", "v is defined twice"},
      {"{ x as a(func: uid(y)) y as b(func: uid(x)) }", "cycle"},
      {"{ q(func: uid(1), orderasc: val(a)) { a as age } }", "cycle"},
      {"{ q(func: uid(1)) { a as math(b) b as math(a) } }", "cycle"},
      {"{ q(func: uid(1)) { math(1) } }", "needs an alias"},
      {"{ q(func: uid(1)) @recurse(loop: true) { a } }", "needs a depth"},
      {"{ q(func: uid(1)) @groupby(a) { b } }", "@groupby takes only"},
      {"{ shortest(from: 1) { a } }", "both from and to"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Message(Verdict(text)), HasSubstr(message));
}

TEST(QueryTest, RefusesWhatPassesALimit) {
  constexpr int kMany = 100'000;
  for (const std::string& field :
       {Times("a {", kMany), "a @filter(" + Times("(", kMany), "a @filter(" + Times("not ", kMany),
        "a: math(" + Times("-", kMany), "a: math(1" + Times("+1", kMany),
        "a @filter(within(g, " + Times("[", kMany)}) {
    EXPECT_THAT(Message(Verdict("{ q(func: uid(1)) { " + field)),
                HasSubstr("deeper than the limit"));
  }
  std::string doubling = "{ q(func: uid(1)) { ...F0 } } fragment F60 { }";
  for (int i = 0; i < 60; ++i)
    doubling += fmt::format("fragment F{0} {{ ...F{1} ...F{1} }}", i, i + 1);
  EXPECT_THAT(Message(Verdict(doubling)), HasSubstr("passes the limit"));
}

TEST(QueryTest, DamagedRequestsAreAcceptedOrRefusedWithAPlace) {
  const std::string whole = R"(upsert { query q($n: int = 2) {
    v as var(func: regexp(a, /x/i), first: $n) @filter(not near(g, [1, 2], 3) or eq(b, ["\n", 1])) {
      w as f@en:. @facets(orderasc: k) { ...F } m: math(cond(w > 1, -w, 2.5)) count(f) expand(_all_) }
    shortest(from: uid(v), to: 0x1) { f } } fragment F { a @groupby(x: b) { min(c) } }
    mutation @if(eq(len(v), 0)) { set { uid(v) <a> "1"^^<xs:int> <0x0> (k=1, t="x") . }
                                  delete { _:a <b@en> * . <0x1> * * . } } })";
  ASSERT_OK(Verdict(whole));
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = whole;
    text.replace(random() % whole.size(), random() % 4, whole, random() % whole.size(),
                 random() % 4);
    if (round % 4 == 0) text.resize(random() % text.size());
    const Status status = Verdict(text);
    ASSERT_TRUE(status.ok() || Message(status).starts_with("line ") ||
                Message(status).starts_with("@if"))
        << status << text;
  }
}

}  // namespace
}  // namespace hopgraph::dql
