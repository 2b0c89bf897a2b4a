#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ask/lexicon.h"
#include "ask/step_token.h"
#include "ask/wording.h"
#include "term/literal.h"

namespace hopgraph::ask {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> TextsFound(const std::vector<std::string>& texts,
                                    std::string_view phrase) {
  Lexicon lexicon;
  for (const std::string& text : texts) lexicon.Add(0, OwnedTerm(Kind::kString, text).get(), 1);
  lexicon.Seal("");
  std::vector<std::string> found;
  for (const Lexicon::Match& match : lexicon.Find(SplitWords(phrase, ""))) {
    found.push_back(LocalText(match.entry->text));
  }
  return found;
}

TEST(LexiconTest, RanksTheVeryTextThenInflectionsThenParts) {
  EXPECT_THAT(TextsFound({"hot dogs", "dogged", "cat", "dog", "Dogs", "dogs"}, "dogs"),
              ElementsAre("dogs", "Dogs", "dog", "dogged", "hot dogs"));
}

TEST(LexiconTest, KeepsTheOrderOfWords) {
  EXPECT_THAT(TextsFound({"house boat", "boat house"}, "Boat House"), ElementsAre("boat house"));
}

TEST(LexiconTest, MatchesStopWordsOnlyAsAWholeText) {
  const std::vector<std::string> texts = {"The Who", "The Terminal"};
  EXPECT_THAT(TextsFound(texts, "the who"), ElementsAre("The Who"));
  EXPECT_THAT(TextsFound(texts, "the"), IsEmpty());
  EXPECT_THAT(TextsFound(texts, "terminal"), ElementsAre("The Terminal"));
  EXPECT_THAT(TextsFound(texts, "terminal of"), IsEmpty());
}

TEST(WordingTest, SplitsTheNamesOfTheSchema) {
  const std::pair<const char*, const char*> cases[] = {
      {"http://example.org/v#isPartOf", "is part of"},
      {"urn:hopgraph:predicate:film.release_date", "film release date"},
      {"http://example.org/gr%C3%B6%C3%9Fe", "größe"},
      {"http://example.org/bad%FF", "bad%ff"},
  };
  for (const auto& [iri, words] : cases) {
    EXPECT_EQ(SpacedName(LocalText(OwnedTerm::Name(iri).get())), words);
  }
}

TEST(StepTokenTest, KeepsEveryKindOfValue) {
  for (const OwnedTerm& value :
       {OwnedTerm(), OwnedTerm::Name("urn:a"), OwnedTerm(Term::Integer(-7)),
        OwnedTerm(Kind::kString, ""), OwnedTerm(Kind::kString, " two \"words\"\n"),
        OwnedTerm(Kind::kLangString, "chat", "fr"), OwnedTerm(Kind::kTyped, "x y", "urn:type")}) {
    const StatusOr<StepToken> step = DecodeStep(Encode({"urn:p", false, value}));
    ASSERT_TRUE(step.ok()) << step.status();
    EXPECT_EQ(step->predicate, "urn:p");
    EXPECT_FALSE(step->forward);
    EXPECT_EQ(ToString(step->value.get()), ToString(value.get()));
  }
}

TEST(StepTokenTest, RefusesWhatWouldNotStayOneTerm) {
  for (const char* text :
       {"", "+ urn:p", "* urn:p   ", "+ urn:p>?x   ", "+ urn:p <  urn:a> . ?s", "+ urn:p <  _:b1",
        "+ urn:p @ en} x", "+ urn:p ^ urn:t> x", "+ urn:p ^  \xff", "+ urn:p !  x"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(DecodeStep(absl::WebSafeBase64Escape(text)).status()))
        << text;
  }
  EXPECT_TRUE(absl::IsInvalidArgument(DecodeStep("not base 64!").status()));
}

}  // namespace
}  // namespace hopgraph::ask
