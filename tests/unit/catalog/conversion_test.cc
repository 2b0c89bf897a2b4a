#include "catalog/conversion.h"

#include "catalog/password.h"
#include "status_matchers.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

using enum ValueType;

std::string JsonOf(Term value) {
  std::string json;
  AppendDqlJson(value, json);
  return json;
}

TEST(ConversionTest, FollowsDgraph) {
  const struct {
    const char* text;
    ValueType from;
    ValueType to;
    const char* json;  // Null if it is refused.
  } cases[] = {
      {"+5", kString, kInt, "5"},
      {"-9223372036854775808", kString, kInt, "-9223372036854775808"},
      {"9223372036854775808", kString, kInt, nullptr},
      {"1.0", kString, kInt, nullptr},
      {" 1", kString, kInt, nullptr},
      {"", kString, kInt, nullptr},
      {"0.1234567891234", kString, kFloat, "0.1234567891234"},
      {"NaN", kString, kFloat, nullptr},
      {"1e999", kString, kFloat, nullptr},
      {"-Inf", kString, kFloat, "-1.7976931348623157e308"},
      {"T", kString, kBool, "true"},
      {"yes", kString, kBool, nullptr},
      {"2006", kString, kDateTime, R"("2006-01-01T00:00:00Z")"},
      {"2006-02", kString, kDateTime, R"("2006-02-01T00:00:00Z")"},
      {"2006-02-30", kString, kDateTime, nullptr},
      {"2006-01-02T15:04", kString, kDateTime, nullptr},
      {"2006-01-02T15:04:05.1234567891", kString, kDateTime, R"("2006-01-02T15:04:05.123456789Z")"},
      {"2006-01-02T15:04:05.50-07:30", kString, kDateTime, R"("2006-01-02T15:04:05.5-07:30")"},
      {"2006-01-02T15:04:05-00:00", kString, kDateTime, R"("2006-01-02T15:04:05Z")"},
      {"2006-01-02T23:04:05+23:00", kString, kDateTime, R"("2006-01-02T23:04:05+23:00")"},
      {"12006", kString, kDateTime, nullptr},
      {"{'type': 'Point', 'coordinates': [1.0, 2]}", kString, kGeo,
       R"({"type":"Point","coordinates":[1,2]})"},
      {"[1.0, 0.1]", kString, kVector, "[1,0.1]"},
      {"010.00000000000000000001230", kString, kBigFloat, "10.0000000000000000000123"},
      {"1.0000000000000000000000000000000000000000000000000000000000000000001", kString, kBigFloat,
       "1"},
      {"-12E+40", kString, kBigFloat, "-1.2e+41"},
      {"100.000.0", kString, kBigFloat, nullptr},
      {"1e99999", kString, kBigFloat, nullptr},
      {"a\"\n\x01", kString, kString, R"("a\"\n\u0001")"},
      {"x", kString, kUid, nullptr},
      {"-1.9", kFloat, kInt, "-1"},
      {"1e19", kFloat, kInt, nullptr},
      {"1234567.5", kFloat, kString, R"("1.2345675E+06")"},
      {"5.5", kFloat, kDateTime, R"("1970-01-01T00:00:05.5Z")"},
      {"2", kInt, kBool, "true"},
      {"2", kInt, kVector, nullptr},
      {"9007199254740993", kInt, kBigFloat, "9007199254740993"},
      {"9007199254740993.5", kBigFloat, kInt, "9007199254740993"},
      {"true", kBool, kFloat, "1"},
      {"1970-01-01T01:00:05+01:00", kDateTime, kInt, "5"},
      {"2006", kDateTime, kBool, nullptr},
  };
  for (const auto& c : cases) {
    TextArena arena;
    const Term from = Unwrap(Convert(arena.Make(Kind::kString, c.text), c.from, arena));
    const StatusOr<Term> to = Convert(from, c.to, arena);
    ASSERT_EQ(to.ok(), c.json != nullptr) << c.text << " " << to.status();
    if (!to.ok()) continue;
    EXPECT_EQ(JsonOf(*to), c.json);
    EXPECT_EQ(TypeOf(*to), c.to) << c.text;
    EXPECT_EQ(Unwrap(Convert(*to, c.to, arena)), *to);
  }
}

TEST(ConversionTest, DefaultHoldsText) {
  TextArena arena;
  EXPECT_EQ(JsonOf(Unwrap(Convert(Term::Integer(1), kDefault, arena))), R"("1")");
  const Term unknown = MakeLiteral("1", "urn:other", arena);
  EXPECT_EQ(Unwrap(Convert(unknown, kDefault, arena)), unknown);
}

TEST(ConversionTest, ShowsWhatSparqlWroteAsValidJson) {
  const std::array<std::string_view, 3> cases[] = {
      {"007", xsd::kInteger, "7"},      {"1.50", xsd::kDecimal, "1.5"},
      {"NaN", xsd::kDouble, "null"},    {"2000-01-31", xsd::kDate, R"("2000-01-31T00:00:00Z")"},
      {"1}", xsd::kInteger, R"("1}")"}, {"},{", datatype::kGeo, R"("},{")"},
      {"1", "urn:other", R"("1")"},
  };
  TextArena arena;
  for (const auto& [text, type, json] : cases)
    EXPECT_EQ(JsonOf(MakeLiteral(text, type, arena)), json);
}

TEST(ConversionTest, HashesAPasswordOnceAndNeverShowsIt) {
  TextArena arena;
  const Term hash = Unwrap(Convert(arena.Make(Kind::kString, "sésame"), kPassword, arena));
  EXPECT_TRUE(hash.text().value().starts_with("$2a$10$"));
  EXPECT_TRUE(PasswordMatches(hash.text().value(), "sésame"));
  EXPECT_FALSE(PasswordMatches(hash.text().value(), std::string_view("sésame\0x", 9)));
  EXPECT_EQ(Unwrap(Convert(hash, kPassword, arena)), hash);
  EXPECT_EQ(JsonOf(hash), R"("")");
  EXPECT_EQ(Message(Convert(hash, kString, arena).status()),
            "cannot convert a value of type password to string");
  const Status too_short = Convert(arena.Make(Kind::kString, "xyz"), kPassword, arena).status();
  EXPECT_FALSE(too_short.ok());
  EXPECT_EQ(Message(too_short).find("xyz"), std::string_view::npos);
  const std::string costly = "$2a$31$" + std::string(53, 'C');
  EXPECT_FALSE(
      Convert(arena.Make(Kind::kTyped, costly, datatype::kPassword), kPassword, arena).ok());
}

}  // namespace
}  // namespace hopgraph
