// Text and geo searches give the same statements with and without their indexes.
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "indexed_store.h"
#include "plan/functions.h"

namespace hopgraph {
namespace {

class TokenSearchTest : public IndexedStoreTest {
 protected:
  TokenSearchTest() {
    for (const Tokenizer tokenizer : kFamilyTokenizers) schema_.indexes.push_back({tokenizer});
  }

  void CreateIndexes() {
    EXPECT_OK(store_->SetIndexes(kDefaultNamespace, ++now_, kPredicate, kFamilyTokenizers));
  }

  std::string Pick(std::initializer_list<std::string> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string Sentence(size_t most_words) {
    std::string text;
    for (size_t words = 1 + random_() % most_words; words > 0; --words) {
      text += Pick({"dog", "Dogs", "the", "barking", "bark", "cat", "CAT", "Straße", "\u212Aelvin",
                    "kelvin", "蜜獾很", "獾", "ΣΟΦΟΣ", "σοφος", "İz", std::string(70, 'x') + "a",
                    std::string(70, 'x') + "b"});
      if (words > 1) text += Pick({" ", " ", ", ", ""});
    }
    return text;
  }
  OwnedTerm Text(size_t most_words) {
    const std::string language = Pick({"", "", "", "de", "zh"});
    return {language.empty() ? Kind::kString : Kind::kLangString, Sentence(most_words), language};
  }
  std::string Regex() {
    std::string pattern;
    for (size_t parts = 1 + random_() % 3; parts > 0; --parts) {
      pattern += Pick({"dog", "(dog|cat)", "[bk][ae][rl]", ".*", " ", "(bark)?", "(ing|s)", "kelv",
                       "σοφος", "蜜獾", "(蜜獾很|cat)", "^", "|the", "İz", "(the )+", "ß"});
    }
    return pattern;
  }
  // On a grid, so that shapes often touch, and around the corner of three faces of S2's cube.
  OwnedTerm Shape(bool point) {
    const double x = 43 + static_cast<double>(random_() % 17) / 4;
    const double y = 33 + static_cast<double>(random_() % 17) / 4;
    const double size = 1 << (random_() % 5);
    if (point) return {Kind::kString, fmt::format("[{},{}]", x, y)};
    return {Kind::kString, fmt::format("[[[{0},{1}],[{2},{1}],[{2},{3}],[{0},{3}],[{0},{1}]]]", x,
                                       y, x + size / 8, y + size / 8)};
  }

  Expression TextCondition() {
    const OwnedTerm pattern(Kind::kString, Regex());
    switch (random_() % 7) {
      case 0:
        return Call(Op::kCall, function::kRegexp, {pattern});
      case 1:
        return Call(Op::kRegex, "", {pattern, {Kind::kString, Pick({"", "i"})}});
      case 2:
        return Call(Op::kContains, "", {{Kind::kString, Sentence(2)}});
      case 3:
        return Call(Op::kCall, function::kFuzzyMatch,
                    {Text(3), OwnedTerm(Term::Integer(random_() % 4))});
      case 4:
        return {.op = random_() % 2 == 0 ? Op::kOr : Op::kAnd,
                .arguments = {TextCondition(), TextCondition()}};
      default:
        constexpr std::array kFunctions = {function::kAnyOfTerms, function::kAllOfTerms,
                                           function::kAnyOfText, function::kAllOfText,
                                           function::kNGram};
        return Call(Op::kCall, kFunctions[random_() % kFunctions.size()], {Text(4)});
    }
  }
  Expression GeoCondition() {
    switch (random_() % 4) {
      case 0:
        return Call(Op::kCall, function::kNear,
                    {Shape(true), OwnedTerm(Term::Integer(random_() % 5 * 20'000))});
      case 1:
        return Call(Op::kCall, function::kContains, {Shape(random_() % 2 == 0)});
      case 2:
        return Call(Op::kCall, function::kWithin, {Shape(false)});
      default:
        return Call(Op::kCall, function::kIntersects, {Shape(false)});
    }
  }

  // Replaces or adds values. One subject's list grows past a block.
  WriteSet RandomWrites(const std::function<OwnedTerm()>& value, bool single_valued) {
    EdgeChanges changes;
    for (NodeId subject = kFirstSubject; subject < kFirstSubject + 400; ++subject) {
      if (random_() % 2 == 0 && subject != kFirstSubject) continue;
      if (single_valued || random_() % 2 == 0) {
        changes.cleared.subjects.Append(Term::Node(subject));
        changes.cleared.languages.Append({});
      }
      const size_t most = single_valued ? 1 : subject == kFirstSubject ? 200 : 2;
      for (size_t count = most - random_() % 2; count > 0; --count) {
        changes.subjects.Append(Term::Node(subject));
        changes.objects.AppendCopy(value().get());
      }
    }
    return WritesOf(std::move(changes));
  }

  void CompareWithScans(const std::function<OwnedTerm()>& value,
                        const std::function<Expression()>& condition) {
    CreateIndexes();
    int useful = 0;
    for (int round = 0; round < 4; ++round) {
      Commit(RandomWrites(value, /*single_valued=*/round < 2));
      if (round % 2 == 0) {
        ASSERT_OK(store_->Fold());
      }
      if (round == 3) {
        view_ = store_->View(kDefaultNamespace, now_,
                             PendingWrites::After(nullptr, RandomWrites(value, false)));
      }
      for (int query = 0; query < 150; ++query) {
        const std::vector<Clause> clauses = {Pattern(), Filter{condition()}};
        const Answer indexed = Unwrap(Run(clauses));
        ASSERT_EQ(indexed.statements, Unwrap(Run(clauses, false)).statements) << indexed.profile;
        useful += indexed.FromIndex() && !indexed.statements.empty() ? 1 : 0;
      }
    }
    EXPECT_GT(useful, 200);
  }

  std::mt19937_64 random_{1};
};

TEST_F(TokenSearchTest, TextIndexesAgreeWithScans) {
  CompareWithScans([&] { return Text(5); }, [&] { return TextCondition(); });
}

TEST_F(TokenSearchTest, GeoIndexAgreesWithScans) {
  CompareWithScans([&] { return Shape(random_() % 2 == 0); }, [&] { return GeoCondition(); });
}

TEST_F(TokenSearchTest, ScansWhileTheIndexIsMissing) {
  Commit(RandomWrites([&] { return Text(5); }, false));
  const std::vector<Clause> clauses = {
      Pattern(), Filter{Call(Op::kCall, function::kAnyOfTerms, {{Kind::kString, "cat"}})}};
  const Answer answer = Unwrap(Run(clauses));
  EXPECT_THAT(answer.profile, testing::ContainsRegex("match by term index.*scanned"));
  EXPECT_FALSE(answer.statements.empty());
  EXPECT_EQ(answer.statements, Unwrap(Run(clauses, false)).statements);
}

TEST_F(TokenSearchTest, FindsValuesOfAnEarlierType) {
  CreateIndexes();
  Commit(RandomWrites([&] { return random_() % 3 == 0 ? OwnedTerm(Term::Integer(1234)) : Text(2); },
                      true));
  constexpr Var kConverted = 2;
  const Bind conversion{kConverted,
                        Call(Op::kCall, function::kConvert,
                             {OwnedTerm(Term::Integer(static_cast<int>(ValueType::kString)))})};
  for (const std::string_view function : {function::kAnyOfTerms, function::kRegexp}) {
    Expression search = Call(Op::kCall, function, {{Kind::kString, "1234|cat"}});
    search.arguments[0].variable = kConverted;
    const Answer answer = Unwrap(Run({Pattern(), conversion, Filter{search}}));
    EXPECT_TRUE(answer.FromIndex()) << answer.profile;
    EXPECT_THAT(answer.statements,
                testing::Contains(testing::Pair(testing::_, testing::HasSubstr("1234"))));
    EXPECT_EQ(answer.statements,
              Unwrap(Run({Pattern(), conversion, Filter{search}}, false)).statements);
  }
}

TEST_F(TokenSearchTest, MalformedConstantFailsEvenWithoutRows) {
  Commit({});
  const auto answer = Run({Pattern(), Filter{Call(Op::kCall, function::kWithin, {Shape(true)})}});
  EXPECT_EQ(
      answer.status(),
      InvalidArgument("within: the geometry must be a polygon or several, not a point or a line"));
}

}  // namespace
}  // namespace hopgraph
