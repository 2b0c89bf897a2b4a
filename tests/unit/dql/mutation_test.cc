#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "dql/parser.h"
#include "status_matchers.h"
#include "term/facets.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Text is quoted, and other literals are bare.
std::string Brief(Term term) {
  std::string text;
  LexicalBuffer buffer;
  if (!term.bound()) return "*";
  if (term.kind == Kind::kNode) {
    AppendUid(term.payload, text);
    return text;
  }
  text = Lexical(term, buffer);
  if (term.kind == Kind::kString) return "'" + text + "'";
  if (term.kind == Kind::kLangString) return fmt::format("'{}'@{}", text, term.text().annotation());
  if (term.kind == Kind::kTyped && term.text().annotation() == kUidOf) return "uid:" + text;
  if (term.kind == Kind::kTyped && term.text().annotation() == kValueOf) return "val:" + text;
  return text;
}

std::vector<std::string> Rows(const Edges& edges) {
  std::vector<std::string> rows;
  TextArena arena;
  for (size_t i = 0; i < edges.size(); ++i) {
    std::string row =
        fmt::format("{} {} {} {}", Brief(edges.subjects[i]), Brief(edges.predicates[i]),
                    Brief(edges.objects[i]), NameOf(edges.types[i]));
    if (edges.languages[i].bound()) row += " @" + Brief(edges.languages[i]);
    for (const Facet& facet : UnpackFacets(edges.facets[i], arena)) {
      row += fmt::format(" {}={}", facet.key, Brief(facet.value));
    }
    rows.push_back(row);
  }
  return rows;
}

// The statements joined by "; ", or the error.
std::string Read(std::string_view text, Action action = Action::kSet, bool from_file = false) {
  Edges edges{.from_file = from_file};
  uint64_t next_blank = 0;
  const Status status = text.starts_with('{') || text.starts_with('[')
                            ? ParseJsonEdges(text, action, edges, next_blank)
                            : ParseRdfEdges(text, action, edges);
  if (!status.ok()) return std::string(Message(status));
  std::string joined;
  for (const std::string& row : Rows(edges)) joined += (joined.empty() ? "" : "; ") + row;
  return joined;
}

TEST(EdgesTest, ReadsWhatIsSet) {
  const std::pair<const char*, const char*> cases[] = {
      {"_:a <p> _:b.", "_:a 'p' _:b uid"},
      {"<_:a> <p> <17> . # note", "_:a 'p' 0x11 uid"},
      {R"(<0x1> <p> "a\t\"b"@en . <0x1> <p@fr> "c" .)",
       "0x1 'p' 'a\t\"b'@en default; 0x1 'p' 'c'@fr default"},
      {R"(<0x1> <p> "9007199254740993"^^<xs:int> <0x0> .)", "0x1 'p' 9007199254740993 int"},
      {R"(uid( v) <p> val (w) .)", "uid:v 'p' val:w default"},
      {R"(_:a <p> "x" <0x0> (i=-3, f=1.5, b=true, t=2006-01-02T15:04:05, s="1, 2") .)",
       "_:a 'p' 'x' default b=true f=1.5 i=-3 s='1, 2' t=2006-01-02T15:04:05Z"},
      {R"({"n": 9007199254740993, "f": 0.5, "b": false, "none": null, "s@en": "x", "uid": 2})",
       "0x2 'n' 9007199254740993 int; 0x2 'f' 0.5 float; 0x2 'b' false bool; 0x2 's' 'x'@en "
       "string"},
      {R"({"f": [{"f|w": 1, "f": {"uid": "0x9", "f|w": 2}}], "e": {}})",
       "_:dg.0 'f' _:dg.1 uid w=1; _:dg.1 'f' 0x9 uid w=2"},
      {R"({"uid": "_:a", "l|k": {"1": "2020-01-02T00:00:00Z"}, "l": ["x", "y"], "s": "z", "s|k": "no"})",
       "_:a 'l' 'x' string; _:a 'l' 'y' string k=2020-01-02T00:00:00Z; _:a 's' 'z' string k='no'"},
      {R"x([{"uid": "uid(v)", "a": "uid (w ) ", "b": "val(x)", "c": "val(x) or (y)"}])x",
       "uid:v 'a' uid:w uid; uid:v 'b' val:x default; uid:v 'c' 'val(x) or (y)' string"},
      {R"({"uid": "0x1", "namespace": "0x0", "g": {"coordinates": [1, 2.5], "type": "Point"}})",
       R"(0x1 'g' {"type":"Point","coordinates":[1,2.5]} geo)"},
      {R"({"uid": "0x0", "v": "[1, 2]"})", "_:dg.0 'v' '[1, 2]' float32vector"},
      {R"({"uid": "0x1", "namespace": "default"})", "0x1 'namespace' 'default' string"},
  };
  for (const auto& [text, rows] : cases) EXPECT_EQ(Read(text), rows);
}

TEST(EdgesTest, ReadsWildcards) {
  const std::pair<const char*, const char*> cases[] = {
      {"<0x1> * * .", "0x1 * * default"},
      {"<0x1> <p@en> * .", "0x1 'p' * default @'en'"},
      {R"({"uid": "0x1"})", "0x1 * * default"},
      {R"({"uid": "0x1", "p": null, "f": {"uid": "0x2"}})", "0x1 'p' * default; 0x1 'f' 0x2 uid"},
  };
  for (const auto& [text, rows] : cases) EXPECT_EQ(Read(text, Action::kErase), rows);
}

TEST(EdgesTest, FilesHaveExternalIdsAndNoVariables) {
  EXPECT_EQ(Read(R"({"uid": 1, "f": {"uid": 2, "f|w": 5, "f": {"uid": 3}}})", Action::kSet, true),
            "0x1 'f' 0x2 uid w=5; 0x2 'f' 0x3 uid");
  EXPECT_EQ(Read("<alice> <p> _:alice .", Action::kSet, true), "_:<alice> 'p' _:alice uid");
  EXPECT_EQ(Read(R"x({"uid": "0x1", "p": "uid(v)"})x", Action::kSet, true),
            "0x1 'p' 'uid(v)' string");
  EXPECT_THAT(Read(R"({"uid": "0x1", "namespace": "0x2"})", Action::kSet, true),
              HasSubstr("namespace 0x2"));
}

TEST(EdgesTest, SaysWhatIsWrongAndWhere) {
  const std::pair<const char*, const char*> cases[] = {
      {"_:a <p> \"x\" .\r\n\r\n_:a <p> \"x\"^^<xs:int> .", "line 3, column 9: "},
      {"_:a <p> \"x\"\n_:b <p> \"y\" .", "line 2, column 1: expected '.'"},
      {"<0x0> <p> \"x\" .", "uid 0"},
      {"<alice> <p> \"x\" .", "expected a uid"},
      {"_:a <p> * .", "only in a delete"},
      {"_:a <uid> \"x\" .", "uid is reserved"},
      {"_:a <p> \"x\"^^<xs:duration> .", "no type <xs:duration>"},
      {"_:a <p> \"x\" (k=word) .", "or a quoted string"},
      {"_:a <p> \"x\" <0x1> .", "namespace 0x1"},
      {"{\"a\": 1,\n \"b\": 99999999999999999999}",
       "line 2, column 7: 99999999999999999999 does not fit"},
      {"{\"a\": 1,\n \"b\": \"x}", "line 2, column 7: the string has no closing quote"},
      {R"({"a": 01})", "expected a JSON value"},
      {R"({"a": 1 "b": 2})", "this is not JSON"},
      {R"({"a": 1} {})", "nothing more"},
      {R"({"a": [[1]]})", "another list"},
      {R"({"a b": 1})", "holds a blank"},
      {R"({"a@en": 1})", "only a string can have a language"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text), HasSubstr(message));
  EXPECT_THAT(Read(R"({"p": null})", Action::kErase), HasSubstr("needs a uid"));
  EXPECT_THAT(Read(std::string(9999, '[') + std::string(9999, ']')),
              HasSubstr("deeper than the limit"));
}

TEST(EdgesTest, DamagedJsonIsAcceptedOrRefusedWithAPlace) {
  const std::string whole = R"([{"uid": "0x1", "l": ["a\n", 2.5], "l|k": {"0": true},
      "f": [{"g": {"type": "Point", "coordinates": [1, 2]}, "n": null}], "e": {}}])";
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = whole;
    text.replace(random() % whole.size(), random() % 4, whole, random() % whole.size(),
                 random() % 4);
    if (round % 4 == 0) text.resize(random() % text.size());
    Edges edges;
    uint64_t next_blank = 0;
    const Status status = ParseJsonEdges(text, Action::kSet, edges, next_blank);
    ASSERT_TRUE(status.ok() || Message(status).starts_with("line ")) << status << text;
  }
}

TEST(RequestTest, BothFormsOfAnUpsertAgree) {
  const Request rdf = Unwrap(ParseRdfRequest(R"(upsert {
    query { v as var(func: has(a)) }
    mutation @if(eq(len(v), 1)) { delete { uid(v) <a> * . } set { uid(v) <b> "1"^^<xs:int> . } } })",
                                             {}));
  const Request json =
      Unwrap(ParseJsonRequest(R"x({"query": "{ v as var(func: has(a)) }", "mutations": [
    {"cond": "@if(eq(len(v), 1))", "delete": {"uid": "uid(v)", "a": null}, "set": {"uid": "uid(v)", "b": 1}}]})x"));
  for (const Request* request : {&rdf, &json}) {
    EXPECT_OK(CheckRequest(*request));
    const Mutation& mutation = request->mutations.at(0);
    EXPECT_EQ(mutation.condition->function.source.variable, "v");
    EXPECT_THAT(Rows(mutation.erase), ElementsAre("uid:v 'a' * default"));
    EXPECT_THAT(Rows(mutation.set), ElementsAre("uid:v 'b' 1 int"));
  }
}

TEST(RequestTest, ChecksMutations) {
  const std::pair<const char*, const char*> cases[] = {
      {"{ set {\n uid(v) <a> \"1\" . } }", "line 2: the variable v is used but not defined"},
      {"{ set { _:a <dgraph.xid> \"1\" . } }", "reserved"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Message(CheckRequest(Unwrap(ParseRdfRequest(text, {})))), HasSubstr(message));
  }
  EXPECT_THAT(Message(ParseCondition("@if(eq(len(v), 0)) leak(func: has(a))").status()),
              HasSubstr("expected nothing more"));
}

}  // namespace
}  // namespace hopgraph::dql
