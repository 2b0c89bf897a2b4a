// The life of a token index. What its lists hold is the matter of store_model_test.cc.
#include <gtest/gtest.h>

#include <thread>

#include "storage/index_states.h"
#include "store_harness.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr NodeId kText = 20;

class TokenIndexTest : public testing::Test {
 protected:
  // Replaces the value of a subject.
  void Set(Uid uid, const std::string& text, Update& update) {
    const Term subject = Term::Node(NodeOfUid(uid));
    update.cleared_subjects.push_back({kText, {}, subject, {}});
    update.inserted.push_back({kText, {}, subject, arena_.Make(Kind::kString, text)});
  }
  void Commit(const Update& update) {
    update.ApplyTo(model_);
    harness_.Commit(++at_, update);
  }
  void Fill(Uid subjects) {
    Update update;
    for (Uid uid = 1; uid <= subjects; ++uid)
      Set(uid, fmt::format("a{} b{}", uid % 7, uid), update);
    update.cleared_subjects.clear();
    Commit(update);
  }
  bool HasIndexAt(Timestamp at) const {
    return Unwrap(harness_.View(at)->ReadIndex(kText, Tokenizer::kTerm)) != nullptr;
  }

  // So little memory that a build takes many chunks.
  StoreHarness harness_{{.block_entries = 64}, 256 << 10};
  TextArena arena_;
  RandomStatements random_{1};
  StatementSet model_;
  Timestamp at_ = 0;
};

TEST_F(TokenIndexTest, IsCompleteAtOnceOnAnEmptyTablet) {
  harness_.SetIndexes(at_ = 5, kText, {Tokenizer::kTerm, Tokenizer::kHash});
  EXPECT_FALSE(HasIndexAt(4));
  EXPECT_TRUE(HasIndexAt(5));
  Fill(10);
  harness_.Reopen();
  harness_.SetIndexes(9, kText, {Tokenizer::kTerm});
  EXPECT_TRUE(HasIndexAt(6));
  EXPECT_EQ(harness_.store->IndexBuilds().size(), 1);
  ExpectReads(*harness_.View(6), model_, random_);
}

TEST_F(TokenIndexTest, IsBuiltUnderWritesAndAcrossRestarts) {
  constexpr Uid kSubjects = 4000;
  Fill(kSubjects);
  harness_.SetIndexes(++at_, kText, {Tokenizer::kTerm});
  const Timestamp asked = at_;
  for (IndexBuild build; !build.complete && !HasFailure();) {
    // Around the build's position, where a chunk can go stale.
    const auto near = static_cast<Uid>(build.fraction * kSubjects);
    Update update;
    Set(1 + near + random_.Below(60), fmt::format("c{}", random_.Below(5)), update);
    Commit(update);
    if (at_ % 50 == 10 && at_ < 200) {
      harness_.Reopen();
      EXPECT_GE(harness_.store->IndexBuilds().at(0).fraction, build.fraction - 0.05);
    }
    build = harness_.store->IndexBuilds().at(0);
  }
  EXPECT_FALSE(HasIndexAt(asked - 1));
  ASSERT_TRUE(HasIndexAt(at_));
  ExpectReads(*harness_.View(at_), model_, random_);
}

TEST_F(TokenIndexTest, DroppingLeavesNothingButOpenViews) {
  Fill(300);
  ASSERT_OK(harness_.store->Fold());
  const size_t blocks = harness_.CountKeys(kv::Area::kBlocks);
  const size_t listings = harness_.CountKeys(kv::Area::kTablets);
  harness_.SetIndexes(++at_, kText, {Tokenizer::kTerm});
  harness_.AwaitIndexes();
  const std::unique_ptr<StoreView> open = harness_.View(at_);
  ASSERT_NE(Unwrap(open->ReadIndex(kText, Tokenizer::kTerm)), nullptr);

  harness_.SetIndexes(++at_, kText, {});
  ASSERT_OK(harness_.store->Fold());
  EXPECT_FALSE(HasIndexAt(at_));
  EXPECT_TRUE(harness_.store->IndexBuilds().empty());
  EXPECT_EQ(harness_.CountKeys(kv::Area::kBlocks), blocks);
  EXPECT_EQ(harness_.CountKeys(kv::Area::kTablets), listings);
  ASSERT_NE(Unwrap(open->ReadIndex(kText, Tokenizer::kTerm)), nullptr);
  ExpectReads(*open, model_, random_);
}

TEST(IndexStateTest, IsAtMostComplete) {
  EXPECT_EQ(storage::DecodeIndexState(storage::EncodeIndexState({.fraction = 1e13}))->fraction, 1);
}

}  // namespace
}  // namespace hopgraph
