#include <gmock/gmock.h>

#include <random>

#include "base/parallel.h"
#include "documents.h"
#include "formats/lexical.h"
#include "formats/result_reader.h"
#include "formats/result_writer.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

using enum Format;
using testing::HasSubstr;

struct Capture {
  explicit Capture(Format format)
      : sink(MakeResultWriter(format, [this](std::string_view piece) {
          text += piece;
          ++calls;
          return OkStatus();
        })) {}

  std::string text;
  int calls = 0;
  std::unique_ptr<ResultSink> sink;
};

const std::vector<std::string> kVariables = {"a", "b"};

// Awkward text of every length around the width of a vector.
Quads RandomQuads(size_t count, bool named_graphs) {
  constexpr char32_t kCharacters[] = {'a',  'b', 'c', 'd', ' ',  '"',  '\\',   '\n',   '\r',
                                      '\t', '<', '&', ']', 0x7f, 0xe9, 0xfffd, 0x1f600};
  std::mt19937 random(7);
  TextArena arena;
  const auto name = [&](int choices) {
    return arena.Make(Kind::kName, fmt::format("x:a&b/n{}", random() % choices));
  };
  Quads quads;
  while (quads.size() < count) {
    std::string text;
    for (size_t i = random() % 40; i > 0; --i)
      AppendUtf8(kCharacters[random() % std::size(kCharacters)], text);
    const Term blank = arena.Make(Kind::kName, fmt::format("_:{}", random() % 3));
    const Term objects[] = {name(9),
                            blank,
                            Term::Integer(-5),
                            Term::Double(2),
                            Term::Double(1e300),
                            Term::Boolean(true),
                            arena.Make(Kind::kString, text),
                            arena.Make(Kind::kLangString, text, "de"),
                            arena.Make(Kind::kTyped, text, "x:t")};
    quads.Append(random() % 4 == 0 ? blank : name(2), name(2),
                 objects[random() % std::size(objects)],
                 named_graphs && random() % 3 != 0 ? name(2) : Term());
  }
  return quads;
}

TEST(ResultWriterTest, WritesASmallTableInOneCall) {
  TextArena arena;
  Column columns[2];
  for (const Term term : {arena.Make(Kind::kName, "x:a&b"), Term(), Term::Integer(7)})
    columns[0].Append(term);
  for (const Term term :
       {arena.Make(Kind::kLangString, "\"x\",\t", "en"), arena.Make(Kind::kName, "_:b1"), Term()})
    columns[1].Append(term);
  const std::pair<Format, std::string_view> cases[] = {
      {kCsv, "a,b\r\nx:a&b,\"\"\"x\"\",\t\"\r\n,_:b1\r\n7,\r\n"},
      {kTsv, "?a\t?b\n<x:a&b>\t\"\\\"x\\\",\\t\"@en\n\t_:b1\n7\t\n"},
      {kJson, R"({"head":{"vars":["a","b"]},"results":{"bindings":[
{"a":{"type":"uri","value":"x:a&b"},"b":{"type":"literal","value":"\"x\",\t","xml:lang":"en"}},
{"b":{"type":"bnode","value":"b1"}},
{"a":{"type":"literal","value":"7","datatype":"http://www.w3.org/2001/XMLSchema#integer"}}
]}}
)"},
      {kXml, R"(<?xml version="1.0" encoding="UTF-8"?>
<sparql xmlns="http://www.w3.org/2005/sparql-results#">
<head><variable name="a"/><variable name="b"/></head>
<results>
<result><binding name="a"><uri>x:a&amp;b</uri></binding><binding name="b">)"
             "<literal xml:lang=\"en\">&quot;x&quot;,\t</literal></binding></result>\n"
             R"(<result><binding name="b"><bnode>b1</bnode></binding></result>
<result><binding name="a"><literal datatype="http://www.w3.org/2001/XMLSchema#integer">7)"
             "</literal></binding></result>\n</results>\n</sparql>\n"},
  };
  for (const auto& [format, expected] : cases) {
    Capture out(format);
    ASSERT_OK(out.sink->BeginTable(kVariables));
    ASSERT_OK(out.sink->Rows(columns, 0));
    ASSERT_OK(out.sink->Rows(columns, 3));
    EXPECT_EQ(out.calls, 0);
    ASSERT_OK(out.sink->End());
    EXPECT_EQ(out.calls, 1);
    EXPECT_EQ(out.text, expected);
  }
}

TEST(ResultWriterTest, WritesBooleans) {
  const std::pair<Format, std::string_view> cases[] = {{kJson, R"({"head":{},"boolean":false})"},
                                                       {kXml, "<boolean>false</boolean>"},
                                                       {kCsv, "false\r\n"},
                                                       {kTsv, "false\n"}};
  for (const auto& [format, expected] : cases) {
    Capture out(format);
    ASSERT_OK(out.sink->Boolean(false));
    ASSERT_OK(out.sink->End());
    EXPECT_THAT(out.text, HasSubstr(expected));
  }
}

TEST(ResultWriterTest, StatementsReadBackTheSame) {
  for (const Format format : {kNTriples, kNQuads, kTurtle, kTriG, kRdfXml}) {
    const Quads quads = RandomQuads(9000, format == kNQuads || format == kTriG);
    Capture out(format);
    ASSERT_OK(out.sink->BeginGraph());
    ASSERT_OK(out.sink->Statements(quads));
    ASSERT_OK(out.sink->End());
    EXPECT_GT(out.calls, 1);
    EXPECT_TRUE(Describe(Unwrap(ReadBatches(out.text, {format}))) == Describe({quads}))
        << MediaType(format);
  }
}

TEST(ResultWriterTest, RdfXmlHasOnlyNamesThatParsersKnow) {
  for (const auto& [predicate, element] :
       {std::pair{"x:名前", "<名前 xmlns=\"x:\""}, std::pair{"x:a😀b", "<b xmlns=\"x:a😀\""}}) {
    const OwnedTerm name = OwnedTerm::Name(predicate);
    Quads quads;
    quads.Append(name.get(), name.get(), name.get());
    Capture out(kRdfXml);
    ASSERT_OK(out.sink->BeginGraph());
    ASSERT_OK(out.sink->Statements(quads));
    ASSERT_OK(out.sink->End());
    EXPECT_THAT(out.text, HasSubstr(element));
    EXPECT_EQ(Read(out.text, {.format = kRdfXml}), Describe({quads}));
  }
}

TEST(ResultWriterTest, RowsFromSeveralThreadsReadBackTheSame) {
  const Quads quads = RandomQuads(200, false);
  const Column columns[] = {quads.predicates, quads.objects};
  Capture out(kJson);
  ASSERT_OK(out.sink->BeginTable(kVariables));
  ASSERT_OK(ParallelFor(50, [&](size_t) { return out.sink->Rows(columns, quads.size()); }));
  ASSERT_OK(out.sink->End());

  const ResultTable table = Unwrap(ReadJsonResults(out.text));
  EXPECT_EQ(table.variables, kVariables);
  ASSERT_EQ(table.rows, 50 * quads.size());
  for (size_t row = 0; row < table.rows; ++row) {
    const Term written = quads.objects[row % quads.size()];
    ASSERT_EQ(table.columns[1][row].is_blank_name(), written.is_blank_name());
    ASSERT_TRUE(written.is_blank_name() || table.columns[1][row] == written) << row;
  }
}

TEST(ResultWriterTest, RefusesWhatTheFormatCannotHold) {
  EXPECT_FALSE(Capture(kTurtle).sink->BeginTable(kVariables).ok());
  EXPECT_FALSE(Capture(kTurtle).sink->Boolean(true).ok());
  EXPECT_FALSE(Capture(kJson).sink->BeginGraph().ok());

  TextArena arena;
  const Term node = arena.Make(Kind::kName, "x:n");
  const struct {
    Format format;
    Term predicate, object, graph;
    const char* cause;
  } cases[] = {
      {kTurtle, node, node, node, "named graphs"},
      {kNTriples, node, node, node, "named graphs"},
      {kRdfXml, node, arena.Make(Kind::kString, "\x01"), {}, "U+0001"},
      {kRdfXml, node, arena.Make(Kind::kString, "\xef\xbf\xbf"), {}, "U+FFFF"},
      {kRdfXml, arena.Make(Kind::kName, "x:p/1"), node, {}, "the predicate <x:p/1>"},
      {kNQuads, node, arena.Make(Kind::kName, "x:a> <x:b"), {}, "U+003E"},
      {kNQuads, node, Term::Node(1), {}, "a node's id"},
  };
  for (const auto& c : cases) {
    Quads quads;
    quads.Append(node, c.predicate, c.object, c.graph);
    Capture out(c.format);
    ASSERT_OK(out.sink->BeginGraph());
    EXPECT_THAT(out.sink->Statements(quads).ToString(), HasSubstr(c.cause));
  }
}

TEST(ResultReaderTest, LeavesMissingVariablesUnbound) {
  const ResultTable table = Unwrap(ReadJsonResults(
      R"({"results":{"bindings":[{},{"a":{"type":"bnode","value":"x y"}},{"a":{"type":"bnode","value":"x y"}}]},"head":{"vars":["a"]}})"));
  ASSERT_EQ(table.rows, 3);
  EXPECT_FALSE(table.columns[0][0].bound());
  EXPECT_TRUE(table.columns[0][1].is_blank_name());
  EXPECT_EQ(table.columns[0][1], table.columns[0][2]);
}

TEST(ResultReaderTest, RefusesBadResults) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{", "not JSON"},
      {"1", "row 1 of the results: expected an object"},
      {R"({"b":{"type":"uri","value":"x:y"}})", "?b is not in head.vars"},
      {R"({"a":{"type":"uri","value":"_:b1"}})", "not an absolute IRI"},
      {R"({"a":{"type":"literal","value":"","xml:lang":"a b"}})", "not a language tag"},
  };
  for (const auto& [row, cause] : cases) {
    const std::string json =
        fmt::format(R"({{"head":{{"vars":["a"]}},"results":{{"bindings":[{}]}}}})", row);
    EXPECT_THAT(ReadJsonResults(json).status().ToString(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace hopgraph
