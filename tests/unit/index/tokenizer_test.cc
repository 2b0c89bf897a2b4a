#include "index/tokenizer.h"

#include <gmock/gmock.h>

#include "index/geometry.h"
#include "index/vector.h"
#include "index/words.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

TEST(WordsTest, SplitsFoldsAndStems) {
  const struct {
    Tokenizer tokenizer;
    const char* text;
    const char* language;
    const char* words;
  } cases[] = {
      {Tokenizer::kTerm, "", "", ""},
      {Tokenizer::kTerm, " -- _ ", "", ""},
      {Tokenizer::kTerm, "The quick-Fox.", "", "the quick fox"},
      {Tokenizer::kTerm, "O'Neil foo_bar 3.14 1,000 a.b a.1 me@ex.com", "",
       "o'neil foo_bar 3.14 1,000 a.b a 1 me ex.com"},
      {Tokenizer::kTerm, "Straße ＡＢＣ E\u0301te\u0301 БАРСУК", "", "straße abc été барсук"},
      {Tokenizer::kTerm, "蜜獾 カタカナ ภาษาไทย", "", "蜜 獾 カタカナ ภาษาไทย"},
      {Tokenizer::kTerm,
       "a\xff"
       "b",
       "", "a b"},
      {Tokenizer::kFullText, "The dogs which are barking", "", "dog bark"},
      {Tokenizer::kFullText, "the dogs", "EN-gb", "dog"},
      {Tokenizer::kFullText, "the dogs", "xx", "dog"},
      {Tokenizer::kFullText, "the dogs", "pl", "the dogs"},
      {Tokenizer::kFullText, "die Häuser", "de", "haus"},
      {Tokenizer::kFullText, "и барсуки", "ru", "барсук"},
      {Tokenizer::kFullText, "蜜獾很好 动 abc物", "zh", "蜜獾 獾很 很好 动 abc 物"},
  };
  Words words;
  for (const auto& c : cases) {
    const OwnedTerm text(*c.language != 0 ? Kind::kLangString : Kind::kString, c.text, c.language);
    words.Split(c.tokenizer, text.get());
    EXPECT_EQ(words.size() == 0 ? "" : words.Phrase(0, words.size()), c.words) << c.text;
  }
}

TEST(TokenizerTest, TokensAreDistinctAndBounded) {
  const std::string long_word(100, 'x');
  Column tokens;
  AppendTokens(Tokenizer::kTerm, Term::Node(100), tokens);
  AppendTokens(Tokenizer::kGeo, OwnedTerm(Kind::kString, "nowhere").get(), tokens);
  EXPECT_TRUE(tokens.empty());
  AppendTokens(Tokenizer::kTerm, OwnedTerm(Kind::kString, "b A a " + long_word).get(), tokens);
  ASSERT_EQ(tokens.size(), 3);
  EXPECT_EQ(tokens[0].text().value(), "a");
  EXPECT_EQ(tokens[2].text().value(), long_word.substr(0, 64));
}

TEST(GeometryTest, NormalizesGeoJson) {
  EXPECT_EQ(
      Unwrap(NormalizeGeoJson("{'coordinates': [ -122.42201860000002, 2.0], 'type':'Point'}")),
      R"({"type":"Point","coordinates":[-122.42201860000002,2]})");
  for (const char* bad :
       {"", "[1,2]", "{'type':'Point'}", "{'type':'Dot','coordinates':[1,2]}",
        "{'type':'Point','coordinates':[1]}", "{'type':'Point','coordinates':[1,'2']}",
        "{'type':'Polygon','coordinates':[[[0,0],[1,0],[1,1],[0,1]]]}",
        "{'type':'Polygon','coordinates':[[0,0],[1,0],[1,1],[0,0]]}"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(NormalizeGeoJson(bad).status())) << bad;
  }
}

TEST(VectorTest, ParsesAndFormats) {
  for (const char* text : {"[1, 0.1, -3e2]", " [ +1.0 .1\t-300 ] "}) {
    EXPECT_EQ(FormatVector(Unwrap(ParseVector(text))), "[1,0.1,-300]") << text;
  }
  EXPECT_EQ(FormatVector(Unwrap(ParseVector("[1e-60]"))), "[0]");
  EXPECT_EQ(FormatVector(Unwrap(ParseVector("[]"))), "[]");
  for (const char* bad : {"1,2", "[", "[1,]", "[,1]", "[1 2,3]", "[1-2]", "[nan]", "[1e39]"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseVector(bad).status())) << bad;
  }
}

TEST(VectorTest, MeasuresDistances) {
  const std::vector<float> a = {3, 0, 0, 0, 0};
  const std::vector<float> b = {0, 0, 0, 0, 4};
  EXPECT_EQ(Distance(Metric::kEuclidean, a, b), 5);
  EXPECT_EQ(Distance(Metric::kCosine, a, b), 1);
  EXPECT_EQ(Distance(Metric::kCosine, a, a), 0);
  EXPECT_EQ(Distance(Metric::kDotProduct, b, b), -16);
}

}  // namespace
}  // namespace hopgraph
