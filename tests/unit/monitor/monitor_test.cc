#include <gtest/gtest.h>

#include "monitor/log_standing.h"
#include "monitor/logging.h"
#include "monitor/redaction.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

TEST(RedactionTest, KeepsWhatLiesOutsideAQuerysQuotes) {
  const struct {
    const char* query;
    const char* shown;
  } cases[] = {
      {"ASK { ?s ?p ?o }", "ASK { ?s ?p ?o }"},
      {R"(ASK { ?s ?p "a", 'b' } LIMIT 1)", R"(ASK { ?s ?p "…" } LIMIT 1)"},
      {R"(ASK { ?s ?p \u0022secret" })", R"(ASK { ?s ?p "…" })"},
      {R"({ q(func: regexp(a, /"/)) @filter(eq(b, "secret")) { a } })",
       R"({ q(func: regexp(a, /"…")) { a } })"},
      {"{ q(func: uid(1)) { CheckPwd(pw, secret) } }", "{ q(func: uid(1)) { CheckPwd…"},
      {"query q($p: string = secret) { q(func: uid(1)) { checkpwd(pw, $p) } }",
       "query q($p: string …"},
  };
  for (const auto& c : cases) EXPECT_EQ(RedactQuery(c.query), c.shown);
}

TEST(RedactionTest, TakesAPlanStepByStep) {
  EXPECT_EQ(RedactPlan("match ?s <p> \"a\"\nkeep ?s\nfilter ?o = \"b\\\"c\"@en"),
            "match ?s <p> \"…\"\nkeep ?s\nfilter ?o = \"…\"@en");
}

TEST(RedactionTest, HidesTheCredentialsOfUrls) {
  EXPECT_EQ(RedactUrls("<https://ann:p@ss@host/a?key=secret> <http://host/@b> ?x"),
            "<https://…@host/a?…> <http://host/@b> ?x");
}

TEST(LogLineTest, KeepsAnyTextOnItsLine) {
  const std::chrono::system_clock::time_point time(86'400'007ms);
  const std::string text = "a\"\\\n\x1b[0m\xff\u2028é";
  const LogField fields[] = {{"text", text}, {"count", uint64_t{3}}, {"seconds", 0.5}};
  EXPECT_EQ(LogLine(LogFormat::kText, time, "info", text, fields),
            R"(1970-01-02T00:00:00.007Z info a"\\\n\u001B[0m�\u2028é)"
            R"( text="a\"\\\n\u001B[0m�\u2028é" count=3 seconds=0.500000)"
            "\n");
  EXPECT_EQ(LogLine(LogFormat::kJson, time, "info", "\"", fields),
            R"({"time":"1970-01-02T00:00:00.007Z","level":"info","message":"\"",)"
            R"("text":"a\"\\\n\u001B[0m�\u2028é","count":3,"seconds":0.500000})"
            "\n");
}

TEST(LogStandingTest, ANodeThatTrailsSteadyWritesIsReady) {
  const LogStanding::Clock::time_point start;
  LogStanding standing(start);
  EXPECT_FALSE(standing.report(start).ready.ok());
  standing.Note({.head = 100}, start);
  EXPECT_FALSE(standing.report(start).ready.ok());
  for (uint64_t second = 1; second < 20; ++second) {
    const auto now = start + std::chrono::seconds(second);
    standing.Note({.head = 100 * (second + 1), .applied = 100 * second, .trimmed = 50}, now);
    const LogStanding::Report report = standing.report(now);
    EXPECT_TRUE(report.ready.ok());
    EXPECT_EQ(report.lag, 1s);
    EXPECT_EQ(report.lag_bytes, 100);
    EXPECT_EQ(report.retained_bytes, 100 * second + 50);
  }
}

TEST(LogStandingTest, TheLagGrowsWhileANodeIsStuckOrHearsNothing) {
  const LogStanding::Clock::time_point start;
  LogStanding standing(start);
  standing.Note({.head = 100, .applied = 100}, start + 1s);
  EXPECT_EQ(standing.report(start + 1s).lag, 0s);
  EXPECT_FALSE(standing.report(start + 7s).ready.ok());
  standing.Note({.head = 200, .applied = 100}, start + 8s);
  standing.Note({.head = 300, .applied = 100}, start + 9s);
  EXPECT_EQ(standing.report(start + 9s).lag, 8s);
  standing.Note({.head = 300, .applied = 300}, start + 10s);
  EXPECT_TRUE(standing.report(start + 10s).ready.ok());
}

}  // namespace
}  // namespace hopgraph
