#include "sparql/parser.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "plan_text.h"
#include "sparql/limits.h"
#include "status_matchers.h"

namespace hopgraph::sparql {
namespace {

using testing::HasSubstr;

StatusOr<Request> ParseText(const std::string& text, const ParseOptions& options = {},
                            size_t memory_limit = 256 << 20) {
  MemoryBudget budget(memory_limit);
  RequestContext context(budget);
  Reservation memory(budget);
  return Parse(context, text, options, memory);
}

Request ParseWithPrefix(const std::string& text, const ParseOptions& options = {}) {
  return Unwrap(ParseText("PREFIX : <http://e/> " + text, options));
}

const Query& QueryOf(const Request& request) {
  if (const auto* select = std::get_if<Select>(&request)) return select->query;
  if (const auto* ask = std::get_if<Ask>(&request)) return ask->query;
  if (const auto* construct = std::get_if<Construct>(&request)) return construct->query;
  if (const auto* describe = std::get_if<Describe>(&request)) return describe->query;
  return std::get<Modify>(std::get<Update>(request).operations.at(0)).where;
}

std::string Repeat(const std::string& text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

struct Case {
  const char* text;
  const char* expected;
};

TEST(ParserTest, TranslatesToPlans) {
  const Case cases[] = {
      {"select * { ?s :p ?o, 1; :q [ :r $s ] }",
       "[?s :p ?o] [?s :p 1] [?_node2 :r ?s] [?s :q ?_node2] project(?s ?o)"},
      {"SELECT * { FILTER(?x) ?s :p ?o MINUS { ?s :q ?m } }",
       "[?s :p ?o] minus{[?s :q ?m]} filter:?x project(?s ?o)"},
      {"SELECT ?s { ?s :p ?o OPTIONAL { ?s :q ?v FILTER(?v<?o) } }",
       "[?s :p ?o] optional{[?s :q ?v]}<(?v ?o) project(?s)"},
      {"SELECT ?s { OPTIONAL { { ?s :q ?v FILTER(?v) } } }",
       "optional{{[?s :q ?v] filter:?v}} project(?s)"},
      {"ASK { {} UNION { ?s (:p) 1 } UNION {} }", "union({} {[?s :p 1]} {}) project() slice(0 1)"},
      {"SELECT * { ?s ^:a/:b*|!(:c|^:d) ?o }",
       "[?s |(/(^(:a) *(:b)) |(!(:c) ^(!(:d)))) ?o] project(?s ?o)"},
      {"SELECT (?a -1 * 2 - -?b AS ?x) {}", "?x=-(+(?a *(-1 2)) neg(?b)) project(?x)"},
      {"SELECT * { FILTER(?a || ?b && !?c || ?d NOT IN (1, :f(2))) }",
       "filter:or(?a and(?b not(?c)) not(in(?d 1 call(2)))) project()"},
      {"SELECT DISTINCT ?s (SUM(?o + 1) AS ?n) { ?s :p ?o } GROUP BY ?s HAVING(COUNT(*) > 1) "
       "ORDER BY DESC(COUNT(*)) STR(?s) OFFSET 2 LIMIT 3 VALUES ?s { :a :b }",
       "[?s :p ?o] ?_argument2=+(?o 1) group(?s; ?_aggregate3=sum(?_argument2) "
       "?_aggregate5=count()) filter:>(?_aggregate5 1) values(?s x2) ?n=?_aggregate3 "
       "?_order6=str(?s) sort(-?_aggregate5 ?_order6) project(?s ?n) distinct slice(2 3)"},
      {"SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p [] }",
       "[?s :p ?_node3] group(; ?_aggregate0=count(distinct ?s)) ?n=?_aggregate0 project(?n)"},
      {"SELECT ?x ?x {} LIMIT 99999999999999999999999", "project(?x) slice(0 9223372036854775807)"},
      {"SELECT (BNODE(?a) AS ?x) (BNODE(?a) AS ?y) {}",
       "?_row3=bnode() ?x=bnode(?a ?_row3) ?y=bnode(?a ?_row3) project(?x ?y)"},
      {"SELECT * FROM :a FROM :a { ?s :p 1 GRAPH ?g { ?s :p 2 } }",
       "[?s :p 1 of(:a)] {[?s :p 2 ?g of()]} project(?s ?g)"},
      {"SELECT * { GRAPH :g {} }", "{graphs(:g)} project()"},
      {"SELECT * { GRAPH ?g { ?g :p 1 } }",
       "{[?g :p 1 ?_graph1] {graphs(?_graph1) ?g=?_graph1}} project(?g)"},
      {"SELECT * { GRAPH ?g { { ?s :p 1 } UNION {} MINUS { ?t :p 2 } } }",
       "{union({[?s :p 1 ?g]} {graphs(?g)}) minus{[?t :p 2 ?g]}?g} project(?g ?s)"},
      {"SELECT * { GRAPH ?g { FILTER EXISTS { ?s :p 1 } } }",
       "{graphs(?g) filter:exists{[?s :p 1 ?g]}} project(?g)"},
      {"SELECT * { GRAPH ?g { SELECT ?s { ?s :p 1 } LIMIT 1 } }",
       "{{[?s :p 1 ?g] project(?s ?g) slice(0 1)?g}} project(?g ?s)"},
      {"CONSTRUCT WHERE { ?s :p [] }", "[?s :p ?_node1] project(?s)"},
      {"DESCRIBE :a ?s { ?s :p ?o }", "[?s :p ?o] project(?s)"},
      {"WITH :w DELETE { ?s :p 1 } WHERE { ?s :p ?o GRAPH :g { ?s :q 1 } }",
       "[?s :p ?o :w] {[?s :q 1 :g]} project(?s)"},
      {"WITH :w INSERT { ?s :p 1 } USING :u WHERE { ?s :p ?o }", "[?s :p ?o of(:u)] project(?s)"},
      {"DELETE WHERE { ?s :p 1 GRAPH ?g { ?s :q 1 } }", "[?s :p 1] [?s :q 1 ?g] project(?s ?g)"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(PlanText(QueryOf(ParseWithPrefix(c.text))), c.expected) << c.text;
  }
}

TEST(ParserTest, ReadsTerms) {
  const Case cases[] = {
      {"'a\\tb\\u00e9'", "\"a\\tb\u00e9\""},
      {"\"\"\"x\"y\"\"\"@en-GB", "\"x\\\"y\"@en-GB"},
      {"'01'^^:t", "\"01\"^^:t"},
      {"+7", "\"+7\"^^<http://www.w3.org/2001/XMLSchema#integer"},
      {"TRUE", "\"true\"^^<http://www.w3.org/2001/XMLSchema#boolean"},
      {":a\\.b%20", ":a.b%20"},
      {"<../c>", ":c"},
      {"\\u003Aa\\U00000062", ":ab"},
      {":a\\#\\u0062", ":a#b"},
      {"\\u0022a\\u0022", "\"a\""},
      {"'\\u0027\\\\u0041'", "\"'\\\\u0041\""},
      {"# it's \\u000A :x\n:\\u0061", ":a"},
      {"( )", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#nil"},
  };
  for (const Case& c : cases) {
    const Request request = ParseWithPrefix(fmt::format("SELECT * {{ :s :p {}. }}", c.text),
                                            {.base_iri = "http://e/a/b"});
    EXPECT_EQ(PlanText(QueryOf(request)), fmt::format("[:s :p {}] project()", c.expected));
  }
}

TEST(ParserTest, NamesThePlaceAndCauseOfErrors) {
  const Case cases[] = {
      {"SELECT ?x\nWHERE { ?x ?p }", "line 2, column 15: expected an IRI, a literal"},
      {"\xef\xbb\xbfSELECT ?x\r\n# \u00e9\r\n{ '\u00e9' ?p ]", "line 3, column 10: expected"},
      {"SELEKT *", "line 1, column 1: expected SELECT, ASK, CONSTRUCT, DESCRIBE or an update"},
      {"SELECT * {", "column 11: expected a triple pattern"},
      {"ASK {} }", "expected the end of the request, found '}'"},
      {"ASK { ?s ?p ?o ?a ?b ?c }", "column 16: expected '.', ';', ',' or '}', found '?a'"},
      {"ASK { ?s x:p ?o }", "column 10: the prefix 'x:' is not declared"},
      {"ASK { ?s <p> ?o }", "<p> is a relative IRI"},
      {"ASK { ?s <x:a b> ?o }", "an IRI cannot hold a space"},
      {"ASK { ?s ?p 'open }", "no closing quote"},
      {"ASK { ?s ?p '\\uD800' }", "surrogate"},
      {"ASK { ?s ?p '\xff' }", "column 14: the text is not valid UTF-8"},
      {"\\u0041SK\\u000A{ ?\\u00e9 ?p }", "line 1, column 28: expected an IRI"},
      {"ASK { ?s ?p \\u005cu0031 }", "column 13: expected an IRI"},
      {"ASK\xc2\xa0{}", "(U+00A0)"},
      {"ASK { ?s A ?o }", "expected a predicate"},
      {"ASK { [] }", "expected a predicate"},
      {"ASK { FILTER ?x }", "expected '(' or a function call"},
      {"ASK { FILTER <x:f> }", "expected '('"},
      {"ASK { FILTER STRLEN(1, 2) }", "column 14: STRLEN takes 1 argument"},
      {"ASK { FILTER BOUND(1) }", "expected a variable"},
      {"ASK { FILTER(COUNT(*) > 1) }", "an aggregate is allowed only"},
      {"SELECT (SUM(MAX(?x)) AS ?y) {}", "an aggregate is allowed only"},
      {"ASK { _:a ?p 1 OPTIONAL {} _:a ?p 2 }", "_:a is already used in another basic"},
      {"ASK { { ?s ?p ?o } BIND(1 AS ?o) }", "column 30: ?o is already in scope"},
      {"SELECT (1 AS ?x) { SELECT (2 AS ?x) {} }", "column 14: ?x is already in scope"},
      {"SELECT * { ?s ?p ?o } GROUP BY ?s", "SELECT * cannot be used"},
      {"SELECT ?o { ?s ?p ?o } GROUP BY ?s", "column 8: ?o is neither in GROUP BY"},
      {"SELECT (?o + COUNT(*) AS ?n) { ?s ?p ?o }", "?o is neither in GROUP BY"},
      {"ASK { VALUES (?a ?b) { (1) } }", "expected an IRI, a literal or UNDEF, found ')'"},
      {"ASK { VALUES (?a ?a) { } }", "?a is listed twice"},
      {"SELECT * {} LIMIT -1", "expected a whole number"},
      {"INSERT DATA { ?s <x:p> 1 }", "cannot hold variables"},
      {"INSERT DATA { 1 <x:p> 1 }", "the subject of this statement is a literal"},
      {"DELETE DATA { [] <x:p> 1 }", "DELETE DATA cannot hold blank nodes"},
      {"DELETE WHERE { _:a <x:p> 1 }", "a blank node cannot be deleted"},
      {"INSERT DATA { _:a <x:p> 1 }; INSERT DATA { _:a <x:p> 2 }", "used in an earlier operation"},
      {"CLEAR ALL CLEAR ALL", "expected ';'"},
      {"CLEAR ALL;;", "expected INSERT, DELETE"},
  };
  for (const Case& c : cases) {
    const Status status = ParseText(c.text).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << c.text;
    EXPECT_THAT(Message(status), HasSubstr(c.expected)) << c.text;
  }
}

TEST(ParserTest, KeepsScopesApart) {
  for (const char* text : {
           "ASK { _:a ?p 1 FILTER EXISTS { ?s ?p 3 } _:a ?p 2 }",
           "ASK { ?s ?p ?o { BIND(1 AS ?o) } }",
           "ASK { MINUS { ?s ?p ?o } FILTER EXISTS { ?s ?p ?x } BIND(1 AS ?o) BIND(1 AS ?x) }",
           "ASK { { SELECT ?s { ?s ?p ?o } } BIND(1 AS ?o) }",
           "INSERT { _:a <x:p> 1 } WHERE {}; INSERT { _:a <x:p> 1 } WHERE { _:a ?p 1 };",
       }) {
    EXPECT_OK(ParseText(text)) << text;
  }
  const Request request = ParseWithPrefix("ASK { ?s :p ?o { SELECT ?s { ?s :q ?o } } }");
  const auto& clauses = QueryOf(request).relation.clauses;
  const auto& outer = std::get<TriplePattern>(clauses[0]);
  const Relation& subquery = std::get<Join>(std::get<Join>(clauses[1]).right.clauses[0]).right;
  EXPECT_EQ(std::get<TriplePattern>(subquery.clauses[0]).subject, outer.subject);
  EXPECT_NE(std::get<TriplePattern>(subquery.clauses[0]).object, outer.object);
}

TEST(ParserTest, SurvivesEveryTruncation) {
  for (const std::string text : {
           "PREFIX : <x:> SELECT (GROUP_CONCAT(DISTINCT ?o; SEPARATOR='a') AS ?c) FROM :f { "
           "GRAPH ?g { { SELECT (COUNT(*) AS ?n) { ?s !(^:a)/:b+ (1 [ :p 'x'@en ]) } } } "
           "SERVICE ?e { ?a a ?b } VALUES (?v) { (UNDEF) } FILTER(NOT EXISTS {} || 1 IN (2)) }",
           "ASK { CONSTRUCT { ?a 2 ?b } WHERE { ?a a ?b } INVOKE <x:f>(1, <x:v>) PRODUCING ?v }",
           "WITH <x:g> DELETE { GRAPH ?g { ?s ?p 1 } } INSERT { [] a (1) } USING <x:u> WHERE { }",
           "INSERT DATA { GRAPH <x:g> { [ a _:b ] a ('1'^^<x:t>) } }",
       }) {
    EXPECT_OK(ParseText(text));
    for (size_t size = text.find('{'); size < text.size(); ++size) {
      EXPECT_FALSE(ParseText(text.substr(0, size)).ok()) << text.substr(0, size);
    }
  }
}

TEST(ParserTest, LimitsEveryKindOfNestingAndSize) {
  struct Shape {
    const char *start, *open, *middle, *close, *end;
    size_t limit;
  };
  const Shape shapes[] = {
      {"ASK", "{", "", "}", "", kMaxNesting},
      {"ASK { FILTER", "(", "1", ")", "}", kMaxNesting},
      {"ASK { FILTER(", "STR(", "1", ")", ")}", kMaxNesting},
      {"ASK { FILTER(1", "+1", "", "", ")}", kMaxNesting},
      {"ASK { FILTER(1", "*?x", "", "", ")}", kMaxNesting},
      {"ASK { FILTER(", "(", "1", "+1+1+1)", ")}", kMaxNesting / 4},
      {"ASK {", "FILTER EXISTS {", "", "}", "}", kMaxNesting},
      {"ASK {", "SELECT * {", "", "}", "}", kMaxNesting / 2},
      {"ASK { ?s", "(", "a", ")*", "?o }", kMaxNesting},
      {"ASK { ?s a", "[ a ", "1", "]", "}", kMaxNesting},
      {"INSERT DATA { [] a", "(", "1", ")", "}", kMaxNesting},
      {"ASK {", "?s a 1 .", "", "", "}", kMaxElements},
      {"ASK { {}", "UNION {}", "", "", "}", kMaxElements},
      {"ASK { ?s a", "/a", "", "", " ?o }", kMaxElements},
  };
  for (const Shape& s : shapes) {
    const auto parse = [&](size_t count) {
      return ParseText(s.start + Repeat(s.open, count) + s.middle + Repeat(s.close, count) + s.end);
    };
    EXPECT_OK(parse(s.limit - 4)) << s.open;
    EXPECT_THAT(Message(parse(s.limit + 1).status()), HasSubstr("more than")) << s.open;
    EXPECT_THAT(Message(parse(100'000).status()), HasSubstr("more than")) << s.open;
  }
  EXPECT_OK(ParseText("ASK { FILTER(1" + Repeat("||?x IN (1, 2)", 20'000) + ")}"));
}

TEST(ParserTest, ChargesExpandedPrefixesToTheBudget) {
  const std::string text =
      "PREFIX : <x:" + Repeat("a", 100'000) + "> INSERT DATA {" + Repeat(":s :p :o .", 1000) + "}";
  EXPECT_EQ(ParseText(text, {}, 4 << 20).status().code(), absl::StatusCode::kResourceExhausted);
}

TEST(ParserTest, GathersConsecutiveDataIntoOneOperation) {
  const auto update = std::get<Update>(ParseWithPrefix(
      "INSERT DATA { _:b :p 1 GRAPH :g { _:b :p [] } }; INSERT DATA { :s :p 3 }; DELETE DATA {}"));
  ASSERT_EQ(update.operations.size(), 2);
  const Quads& quads = std::get<InsertData>(update.operations[0]).quads;
  ASSERT_EQ(quads.size(), 3);
  EXPECT_TRUE(quads.subjects[0].is_blank_name());
  EXPECT_EQ(quads.subjects[0], quads.subjects[1]);
  EXPECT_NE(quads.subjects[1], quads.objects[1]);
  EXPECT_EQ(ToString(quads.graphs[1]), "<http://e/g>");
  EXPECT_FALSE(quads.graphs[2].bound());
}

TEST(ParserTest, SendsAServiceItsOwnText) {
  const Request request = ParseWithPrefix("ASK { SERVICE SILENT :s { ?a :p [ :q ?b ] }}");
  const auto& service = std::get<Service>(QueryOf(request).relation.clauses[0]);
  EXPECT_EQ(service.query, "PREFIX : <http://e/>\nSELECT ?a ?b WHERE { ?a :p [ :q ?b ] }");
  EXPECT_THAT(service.names, testing::ElementsAre("a", "b"));
  EXPECT_TRUE(service.silent);
}

TEST(ParserTest, ObeysTheProtocol) {
  const std::vector<std::string> graphs = {"http://e/d"};
  const ParseOptions dataset{.default_graphs = graphs};
  EXPECT_EQ(PlanText(QueryOf(ParseWithPrefix("SELECT * FROM :f { ?s :p 1 }", dataset))),
            "[?s :p 1 of(:d)] project(?s)");
  EXPECT_THAT(Message(ParseText("WITH <x:g> DELETE {} WHERE {}", dataset).status()),
              HasSubstr("USING and WITH cannot be used"));
  EXPECT_THAT(Message(ParseText("DROP ALL", {.allow = Allow::kQuery}).status()),
              HasSubstr("this is an update"));
  EXPECT_THAT(Message(ParseText("ASK {}", {.allow = Allow::kUpdate}).status()),
              HasSubstr("this is a query"));
}

}  // namespace
}  // namespace hopgraph::sparql
