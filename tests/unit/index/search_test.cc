#include "index/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "status_matchers.h"

namespace hopgraph {
namespace {

OwnedTerm String(std::string_view text) { return {Kind::kString, text}; }

bool Matches(const ValueSearchOr& search, std::string_view value) {
  return search.value()->Matches(String(value).get()).value();
}

size_t Edits(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return a.size() + b.size();
  if (a[0] == b[0]) return Edits(a.substr(1), b.substr(1));
  return 1 +
         std::min({Edits(a.substr(1), b), Edits(a, b.substr(1)), Edits(a.substr(1), b.substr(1))});
}

TEST(SearchTest, MatchesWordsAndPhrases) {
  const auto all = MakeWordSearch(Tokenizer::kTerm, WordsNeeded::kAll, String("b A a").get());
  EXPECT_TRUE(Matches(all, "a c B"));
  EXPECT_FALSE(Matches(all, "a a"));
  EXPECT_EQ((*all)->Matches(Term::Integer(1)), std::nullopt);
  EXPECT_FALSE(
      Matches(MakeWordSearch(Tokenizer::kFullText, WordsNeeded::kAll, String("the").get()), "the"));

  const auto phrase = MakePhraseSearch(String("quick brown foxes run").get());
  EXPECT_TRUE(Matches(phrase, "a brown fox is running"));
  EXPECT_FALSE(Matches(phrase, "quick brown dogs run"));
}

TEST(SearchTest, FuzzyMatchAgreesWithTheDefinition) {
  std::mt19937_64 random(1);
  const auto word = [&](size_t size) {
    std::string text(size, ' ');
    for (char& c : text) c = static_cast<char>('a' + random() % 3);
    return text;
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string value = word(1 + random() % 7);
    const std::string query = word(random() % 8);
    const size_t most = random() % 6;
    ASSERT_EQ(Matches(MakeFuzzySearch(query, static_cast<int64_t>(most)), value),
              Edits(value, query) <= most)
        << value << " " << query << " " << most;
  }
  EXPECT_TRUE(Matches(MakeFuzzySearch("Stephen", 1), "Stéphen"));
}

TEST(SearchTest, RelatesGeometries) {
  constexpr const char* kSquare = "[[[0,0],[4,0],[4,4],[0,4],[0,0]],[[2,2],[3,2],[3,3],[2,2]]]";
  constexpr const char* kClockwise = "[[[1,1],[1,2],[2,2],[2,1],[1,1]]]";
  constexpr const char* kInHole = "[[2.6,2.1],[2.9,2.1],[2.9,2.4],[2.6,2.1]]";
  constexpr const char* kAroundHole = "[[[1,1],[3.5,1],[3.5,3.5],[1,3.5],[1,1]]]";
  constexpr const char* kFrame =
      "[[[1,1],[3.5,1],[3.5,3.5],[1,3.5],[1,1]],[[1.5,1.5],[3.2,1.5],[3.2,3.4],[1.5,3.4],[1.5,1.5]]"
      "]";
  constexpr const char* kIslandInLake =
      "[[[[0,0],[4,0],[4,4],[0,4],[0,0]],[[2,2],[3,2],[3,3],[2,2]]],"
      "[[[2.6,2.1],[2.9,2.1],[2.9,2.4],[2.6,2.1]]]]";
  constexpr const char* kPoints = R"({"type":"MultiPoint","coordinates":[[1,1],[9,9]]})";
  constexpr const char* kThrough = R"({"type":"LineString","coordinates":[[-1,0],[-1,1],[5,1]]})";
  constexpr const char* kOverHole =
      R"({"type":"LineString","coordinates":[[1,2.1],[1,2.1],[3.5,2.1]]})";
  constexpr const char* kInside =
      R"({"type":"MultiLineString","coordinates":[[[0,0],[1,3]],[[1,1],[3,1]]]})";
  constexpr const char* kAcrossDateLine = "[[[179,0],[-179,0],[-179,1],[179,1],[179,0]]]";
  const struct {
    const char* value;
    GeoRelation relation;
    const char* query;
    double metres;
    bool matches;
  } cases[] = {
      {"[0,0]", GeoRelation::kNear, "[0,1]", 111'195, true},
      {"[0,0]", GeoRelation::kNear, "[0,1]", 111'194, false},
      {kSquare, GeoRelation::kNear, "[2,-1]", 111'195, true},
      {kSquare, GeoRelation::kNear, "[2,-1]", 111'194, false},
      {kSquare, GeoRelation::kContains, "[2.8,2.2]", 0, false},
      {kSquare, GeoRelation::kContains, "[3,3]", 0, true},
      {kIslandInLake, GeoRelation::kContains, "[2.8,2.2]", 0, true},
      {kSquare, GeoRelation::kNear, "[2.9,2.5]", 11'000, false},
      {kSquare, GeoRelation::kNear, "[2.9,2.5]", 11'200, true},
      {kInHole, GeoRelation::kWithin, kSquare, 0, false},
      {kInHole, GeoRelation::kIntersects, kSquare, 0, false},
      {kSquare, GeoRelation::kIntersects, kInHole, 0, false},
      {kAroundHole, GeoRelation::kIntersects, kSquare, 0, true},
      {kAroundHole, GeoRelation::kWithin, kSquare, 0, false},
      {kPoints, GeoRelation::kNear, "[9,9]", 0, true},
      {kPoints, GeoRelation::kNear, "[5,5]", 100'000, false},
      {kPoints, GeoRelation::kIntersects, kSquare, 0, true},
      {kPoints, GeoRelation::kWithin, kSquare, 0, false},
      {kThrough, GeoRelation::kNear, "[0,0.9]", 12'000, true},
      {kThrough, GeoRelation::kNear, "[0,0.9]", 11'000, false},
      {kThrough, GeoRelation::kIntersects, kSquare, 0, true},
      {kThrough, GeoRelation::kIntersects, kInHole, 0, false},
      {kThrough, GeoRelation::kWithin, kSquare, 0, false},
      {kOverHole, GeoRelation::kWithin, kSquare, 0, false},
      {kInside, GeoRelation::kWithin, kSquare, 0, true},
      {kSquare, GeoRelation::kContains, kInside, 0, true},
      {kFrame, GeoRelation::kWithin, kSquare, 0, true},
      {kSquare, GeoRelation::kWithin, kSquare, 0, true},
      {kSquare, GeoRelation::kContains, "[4,4]", 0, true},
      {kSquare, GeoRelation::kContains, kClockwise, 0, true},
      {kClockwise, GeoRelation::kContains, "[3,3]", 0, false},
      {"[1,1]", GeoRelation::kContains, "[1,1]", 0, false},
      {kClockwise, GeoRelation::kWithin, kSquare, 0, true},
      {kSquare, GeoRelation::kWithin, kClockwise, 0, false},
      {kSquare, GeoRelation::kIntersects, kClockwise, 0, true},
      {"[180,0.5]", GeoRelation::kWithin, kAcrossDateLine, 0, true},
      {kSquare, GeoRelation::kIntersects, kAcrossDateLine, 0, false},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(Matches(MakeGeoSearch(c.relation, c.query, c.metres), c.value), c.matches)
        << c.value << " " << c.query;
  }
}

TEST(SearchTest, RefusesMalformedQueries) {
  for (const ValueSearchOr& search :
       {MakeGeoSearch(GeoRelation::kWithin, "[1,1]", 0),
        MakeGeoSearch(GeoRelation::kNear, "[1,1]", -1),
        MakeGeoSearch(GeoRelation::kNear, "[[[0,0],[1,0],[1,1],[0,0]]]", 1),
        MakeGeoSearch(GeoRelation::kWithin, "[[[0,0],[0,0],[0,0],[0,0]]]", 0),
        MakeGeoSearch(GeoRelation::kContains, "[[", 0), MakeRegexpSearch("("),
        MakeFuzzySearch("a", -1), MakePhraseSearch(Term::Integer(1))}) {
    EXPECT_TRUE(absl::IsInvalidArgument(search.status())) << search.status();
  }
}

}  // namespace
}  // namespace hopgraph
