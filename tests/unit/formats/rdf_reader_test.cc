#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "documents.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

using enum Format;
using testing::HasSubstr;
using testing::StartsWith;

struct Case {
  Format format;
  std::string_view document;
  std::string_view expected;
};

TEST(RdfReaderTest, ReadsStatements) {
  const Case cases[] = {
      {kNTriples, "", ""},
      {kNTriples, "\xef\xbb\xbf# c\r\n\r\n <a:s>\t<a:p> <a:o>. # c\r<a:s><a:p>_:x.",
       "<a:s> <a:p> <a:o>\n<a:s> <a:p> _:0\n"},
      {kNTriples, "_:a <a:p> _:ab .\n_:ab <a:p> _:a.b.\n", "_:0 <a:p> _:1\n_:1 <a:p> _:2\n"},
      {kNTriples, R"(<a:\u00e9> <a:p> "\U0001F600\t\""@en-GB .)",
       "<a:é> <a:p> \"😀\\t\\\"\"@en-GB\n"},
      {kNTriples, R"(<a:s> <a:p> "a\n"^^<a:\u0074> .)", "<a:s> <a:p> \"a\\n\"^^<a:t>\n"},
      {kNQuads, "<a:s> <a:p> \"\" <a:g> .\n<a:s> <a:p> <a:o> .\n<a:s> <a:p> <a:o> _:g .",
       "<a:s> <a:p> \"\" <a:g>\n<a:s> <a:p> <a:o>\n<a:s> <a:p> <a:o> _:0\n"},
      {kTurtle, "prefix : <a:> :s :p 01, -1.50, 1.e3, true.",
       "<a:s> <a:p> \"01\"^^<integer>\n<a:s> <a:p> \"-1.50\"^^<decimal>\n<a:s> <a:p> "
       "\"1.e3\"^^<double>\n<a:s> <a:p> \"true\"^^<boolean>\n"},
      {kTurtle, "@prefix a: <x:>. @prefix true: <y:>. a:s a true:o ;; a:p a:b.c\\.%20.",
       "<x:s> <type> <y:o>\n<x:s> <x:p> <x:b.c.%20>\n"},
      {kTurtle, "BASE <http://h/a/b/c> <../d> <./e/.> <#f> .",
       "<http://h/a/d> <http://h/a/b/e/> <http://h/a/b/c#f>\n"},
      {kTurtle, "<a:s> <a:p> '''one \\t\r\n 'two' # 3''' # a b\n ^^ <a:t> .",
       "<a:s> <a:p> \"one \\t\\r\\n 'two' # 3\"^^<a:t>\n"},
      {kTurtle, "[ <a:p> [] ] . _:0 <a:p> () .", "_:0 <a:p> _:1\n_:2 <a:p> <nil>\n"},
      {kTurtle, "(<a:x> ()) <a:p> <a:o> .",
       "_:0 <first> <a:x>\n_:0 <rest> _:1\n_:1 <first> <nil>\n_:1 <rest> <nil>\n_:0 <a:p> <a:o>\n"},
      {kTriG, "graph <a:g> { <a:s> <a:p> _:x } [] { _:x <a:p> <a:o> . } { <a:s> <a:p> <a:o> }",
       "<a:s> <a:p> _:0 <a:g>\n_:0 <a:p> <a:o> _:1\n<a:s> <a:p> <a:o>\n"},
  };
  for (const Case& c : cases) EXPECT_EQ(Read(c.document, {c.format}), c.expected) << c.document;
}

TEST(RdfReaderTest, NamesThePlaceAndCauseOfAnError) {
  const Case cases[] = {
      {kNTriples, "\r\n\r<a:é> <a:p> <a:o>\n", "d:3:18: expected '.', found the end of the line"},
      {kNTriples, "<a:s> <a:p> <o> .", "d:1:13: this format allows only absolute IRIs"},
      {kNTriples, "<a:s> <a:p> <a:o> <a:g> .", "d:1:19: expected '.' (only N-Quads"},
      {kNTriples, R"(<a:s> <a:p> "\ud83d\ude00" .)", "d:1:14: a surrogate is not a character"},
      {kNTriples, R"(<a:s> <a:p> "\U00110000" .)", "d:1:14: this escape is beyond"},
      {kNTriples, R"(<a:\u0020> <a:p> <a:o> .)", "d:1:4: this escape stands for a character"},
      {kNTriples, "#\n<a:s> <a:p> \"\xed\xa0\x80\" .", "d:2:14: this is not valid UTF-8"},
      {kNQuads, "<a:s> <a:p> <a:o> . <a:s> <a:p> <a:o> .", "d:1:21: expected the end of the line"},
      {kTurtle, "<a:s>\n  <a:p> x:o .", "d:2:9: the prefix 'x:' is not declared"},
      {kTurtle, "<a:s> <a:p> <o> .", "d:1:13: <o> is a relative IRI"},
      {kTurtle, "<a:s> <a:p> <a:b c> .", "d:1:17: an IRI cannot hold a space"},
      {kTurtle, "<a:s> <a:p>\n \"\"\"a b\nc d", "d:2:2: the string has no closing quote"},
      {kTurtle, "<a:s> <a:p> <a:o> .\n# caf\xe9 \n", "d:2:6: this is not valid UTF-8"},
      {kTurtle, "<a:s> <a:p> <a:o> ", "d:1:19: expected '.', ';' or ',', found the end of the doc"},
      {kTurtle, "<a:g> { }", "d:1:7: only TriG has graphs"},
      {kTriG, "{ <a:g> { } }", "d:1:9: expected a predicate, found '{'"},
      {kJson, "{}", "statements cannot be read from"},
  };
  for (const Case& c : cases) {
    EXPECT_THAT(Read(c.document, {c.format, "d"}), StartsWith(std::string(c.expected)))
        << c.document;
  }
}

TEST(RdfReaderTest, SamplesAgreeHoweverTheyAreSaved) {
  const std::string triples =
      "<ana> <type> <Person>\n<ana> <name> \"Ana Müller\"\n<ana> <age> \"34\"^^<integer>\n"
      "<ana> <knows> <bo>\n<ana> <home> _:0\n_:0 <city> \"Köln\"@de\n<bo> <name> \"Bo \\\"the "
      "bold\\\"\"";
  for (const std::string name :
       {"people.nt", "people.nq", "people.ttl", "people.trig", "people.rdf"}) {
    const Format format = FormatOfFileName(name).value();
    std::stringstream file;
    file << std::ifstream(HOPGRAPH_TEST_DATA "/" + name).rdbuf();
    for (const std::string& document :
         {file.str(), "\xef\xbb\xbf" + absl::StrReplaceAll(file.str(), {{"\n", "\r\n\r\n"}})}) {
      EXPECT_EQ(absl::StrReplaceAll(Read(document, {format}), {{"http://example.org/", ""}}),
                triples + (format == kNQuads || format == kTriG ? " <rumours>\n" : "\n"))
          << name;
    }
  }
}

TEST(RdfReaderTest, PutsLooseStatementsInTheGivenGraph) {
  EXPECT_EQ(
      Read("<a:s> <a:p> <a:o> .\n<a:s> <a:p> <a:o> <a:h> .", {.format = kNQuads, .graph = "a:g"}),
      "<a:s> <a:p> <a:o> <a:g>\n<a:s> <a:p> <a:o> <a:h>\n");
  EXPECT_EQ(
      Read("<a:h> { <a:s> <a:p> <a:o> } <a:s> <a:p> <a:o> .", {.format = kTriG, .graph = "a:g"}),
      "<a:s> <a:p> <a:o> <a:h>\n<a:s> <a:p> <a:o> <a:g>\n");
  EXPECT_THAT(Read("", {.graph = "g"}), HasSubstr("not an absolute IRI"));
}

TEST(RdfReaderTest, DocumentsShareNoBlankNode) {
  const auto first = Unwrap(ReadBatches("_:a <a:p> <a:o> .", {}));
  const auto second = Unwrap(ReadBatches("_:a <a:p> <a:o> .", {}));
  EXPECT_NE(first[0].subjects[0], second[0].subjects[0]);
}

TEST(RdfReaderTest, AStatementMaySpanBatches) {
  constexpr size_t kObjects = 20'000;
  const auto batches = Unwrap(ReadBatches(
      "<a:g> { <a:s> <a:p> [ <a:q> " + Repeat("<a:x>, ", kObjects) + "<a:y> ], <a:z> }", {kTriG}));
  EXPECT_GT(batches.size(), 2);
  EXPECT_TRUE(Describe(batches) == "<a:s> <a:p> _:0 <a:g>\n" +
                                       Repeat("_:0 <a:q> <a:x> <a:g>\n", kObjects) +
                                       "_:0 <a:q> <a:y> <a:g>\n<a:s> <a:p> <a:z> <a:g>\n");
}

TEST(RdfReaderTest, ReportsBadLinesInOrderOnAnyNumberOfThreads) {
  std::string document;
  std::vector<std::string> expected;
  for (int line = 1; line <= 5000; ++line) {
    const bool bad = line % 97 == 0;
    document += bad ? "<a:s> oops\r\n" : "<a:s> <a:p> <a:o> .\r\n";
    if (bad)
      expected.push_back(fmt::format("{}:7: expected an IRI as the predicate, found 'o'", line));
  }
  for (const size_t chunk_bytes : {50, 333, 4096}) {
    ReadOptions options{.format = kNTriples, .parallel = true, .chunk_bytes = chunk_bytes};
    EXPECT_EQ(Message(ReadBatches(document, options).status()), expected[0]);
    std::vector<std::string> reported;
    options.on_bad_line = [&](const Status& problem) {
      reported.emplace_back(Message(problem));
      return OkStatus();
    };
    EXPECT_TRUE(Describe(Unwrap(ReadBatches(document, options))) ==
                Repeat("<a:s> <a:p> <a:o>\n", 5000 - expected.size()));
    EXPECT_EQ(reported, expected);
  }
}

TEST(RdfReaderTest, SaysThatTurtleCannotSkipLines) {
  EXPECT_THAT(Read("oops", {.on_bad_line = [](const Status&) { return OkStatus(); }}),
              HasSubstr("cannot be skipped"));
}

TEST(RdfReaderTest, ReturnsTheConsumersError) {
  const std::string document = Repeat("<a:s> <a:p> <a:o> .\n", 50'000);
  for (const Format format : {kNTriples, kTurtle}) {
    StringSource source(document);
    EXPECT_EQ(ReadQuads(source, {.format = format, .parallel = true},
                        [](const Quads&) { return Cancelled("stop"); }),
              Cancelled("stop"));
  }
}

TEST(RdfReaderTest, RefusesInputPastTheLimits) {
  const auto nested = [](size_t depth) {
    return "<a:s> <a:p> " + Repeat("(", depth) + Repeat(")", depth) + ".";
  };
  EXPECT_OK(ReadBatches(nested(kMaxNesting), {}));
  EXPECT_THAT(Read(nested(kMaxNesting + 1), {}), HasSubstr("nesting is deeper"));

  EXPECT_THAT(Read("BASE <a:/> " + Repeat("BASE <" + std::string(1000, 'x') + "/> ", 9), {}),
              HasSubstr("limit of 8 KiB"));

  const std::string long_term = "#\n<a:s> <a:p> \"" +
                                Repeat(std::string(1023, 'x') + ' ', kMaxRecordBytes / 1024 + 1) +
                                "\" .";
  for (const Format format : {kNTriples, kTurtle}) {
    EXPECT_THAT(std::string(Message(ReadBatches(long_term, {format}).status())),
                testing::MatchesRegex("2:.* limit of 64 MiB"));
  }
}

}  // namespace
}  // namespace hopgraph
