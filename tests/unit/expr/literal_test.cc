#include "term/literal.h"

#include <bit>
#include <random>

#include "expr/value.h"
#include "fixture.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

// A client may send any payload, which is printed in order to check it.
TEST(LiteralTest, PrintsAnInstantAtTheEndOfItsRange) {
  LexicalBuffer buffer;
  const Term earliest = Term::Signed(Kind::kDateTime, INT64_MIN);
  EXPECT_TRUE(Lexical(earliest, buffer).ends_with("T19:59:05.224192Z"));
}

// These cases pin the disk format.
TEST(LiteralTest, TakesATypedKindOnlyForThePrintedForm) {
  const struct {
    std::string_view datatype;
    Kind kind;
    std::vector<std::string_view> typed;
    std::vector<std::string_view> others;
  } cases[] = {
      {xsd::kBoolean, Kind::kBoolean, {"true", "false"}, {"1", "TRUE", ""}},
      {xsd::kInteger,
       Kind::kInteger,
       {"0", "-9223372036854775808", "9223372036854775807"},
       {"-0", "+1", "01", " 1", "", "9223372036854775808"}},
      {xsd::kLong, Kind::kLong, {"2147483648"}, {"1.0"}},
      {xsd::kInt, Kind::kInt, {"-2147483648"}, {"2147483648"}},
      {xsd::kDecimal,
       Kind::kDecimal,
       {"2", "1.5", "-0.000001", "-9223372036854.775808"},
       {"2.0", ".5", "1.", "-0", "0.0000001", "9223372036854.775808"}},
      {xsd::kDouble,
       Kind::kDouble,
       {"1.5", "100", "-0", "0.000001", "1.0E-7", "1.25E16", "NaN", "INF", "-INF"},
       {"1.0", "1E2", "1e-7", "10000000000000000", "inf", "0.10000000000000001"}},
      {xsd::kDateTime,
       Kind::kDateTime,
       {"0000-01-01T00:00:00Z", "1969-12-31T23:59:59.5Z", "9999-12-31T23:59:59.999999Z"},
       {"2000-01-01T00:00:00", "2000-01-01T00:00:00.0Z", "2000-01-01T24:00:00Z",
        "9999-12-31T24:00:00Z", "2000-01-01T00:00:00+00:00", "2000-01-01T00:00:00.0000001Z", "Z"}},
      {xsd::kDate,
       Kind::kDate,
       {"2000-02-29", "1970-01-01"},
       {"1900-02-29", "2000-01-01Z", "-001-01-01", "yyyy-mm-dd"}},
  };
  TextArena arena;
  LexicalBuffer buffer;
  for (const auto& c : cases) {
    for (const auto* texts : {&c.typed, &c.others}) {
      for (const std::string_view text : *texts) {
        const Term term = MakeLiteral(text, c.datatype, arena);
        EXPECT_EQ(term.kind, texts == &c.typed ? c.kind : Kind::kTyped) << text;
        EXPECT_EQ(Lexical(term, buffer), text);
        EXPECT_EQ(Datatype(term), c.datatype);
      }
    }
  }
}

TEST(LiteralTest, TypedTermsRoundTripAndMeanWhatTheirTextMeans) {
  constexpr int64_t kFirstDay = -719'528;  // 0000-01-01
  constexpr int64_t kDays = 3'652'425;
  std::mt19937_64 random(3);
  TextArena arena;
  LexicalBuffer buffer;
  for (int round = 0; round < 5000; ++round) {
    const int64_t number = static_cast<int64_t>(random()) >> (random() % 64);
    const int64_t day = kFirstDay + static_cast<int64_t>(random() % kDays);
    const auto time = static_cast<int64_t>(random() % 86'400'000'000);
    for (const Term term :
         {Term::Integer(number), Term::Signed(Kind::kDecimal, number),
          Term::Double(std::bit_cast<double>(random())),
          Term::Double(static_cast<double>(number) / 1000), Term::Signed(Kind::kDate, day),
          Term::Signed(Kind::kDateTime, day * 86'400'000'000 + time)}) {
      const std::string_view text = Lexical(term, buffer);
      ASSERT_EQ(MakeLiteral(text, Datatype(term), arena), term);
      ASSERT_EQ(expr::Value(text, expr::XsdName(Datatype(term))).Canonical(arena), term);
    }
  }
}

TEST(LiteralTest, PrintsNTriples) {
  EXPECT_EQ(ToString(ParseTerm("'a\"\\\n\t\x01é'@en").get()), R"("a\"\\\n\t\u0001é"@en)");
  EXPECT_EQ(ToString(Term::Integer(1)), R"("1"^^<http://www.w3.org/2001/XMLSchema#integer>)");
  EXPECT_EQ(testing::PrintToString(ParseColumn("<a:b> _:c #16 UNDEF")), "<a:b> _:c 0x10 UNDEF ");
}

}  // namespace
}  // namespace hopgraph
