// The hnsw index finds nearly what a scan finds, at every snapshot.
#include <algorithm>
#include <random>
#include <thread>

#include "indexed_store.h"
#include "plan/functions.h"

namespace hopgraph {
namespace {

class VectorSearchTest : public IndexedStoreTest {
 protected:
  static constexpr Var kDistance = 2;
  static constexpr size_t kVectors = 2000;

  OwnedTerm RandomVector(size_t size = 12) {
    std::vector<float> vector(size);
    for (float& x : vector) x = std::normal_distribution<float>()(random_);
    return {Kind::kTyped, FormatVector(vector), datatype::kVector};
  }
  // Each subject from `first` on gets a new vector, or with `erase` none.
  WriteSet Replace(NodeId first, size_t count, const OwnedTerm* vector = nullptr,
                   bool erase = false) {
    EdgeChanges changes;
    for (NodeId subject = first; subject < first + count; ++subject) {
      changes.cleared.subjects.Append(Term::Node(subject));
      changes.cleared.languages.Append({});
      if (erase) continue;
      changes.subjects.Append(Term::Node(subject));
      changes.objects.AppendCopy((vector != nullptr ? *vector : RandomVector()).get());
    }
    return WritesOf(std::move(changes));
  }

  StatusOr<Answer> Nearest(const OwnedTerm& target, uint64_t count, bool optimize = true) {
    return Run({Pattern(), Bind{kDistance, Call(Op::kCall, function_, {target})},
                Sort{{{kDistance}}}, Slice{.limit = count}},
               optimize);
  }
  NodeId NearestSubject(const OwnedTerm& target) {
    const Answer answer = Unwrap(Nearest(target, 1));
    EXPECT_TRUE(answer.FromIndex()) << answer.profile;
    return answer.statements.begin()->first;
  }

  void UseIndex(const std::string& metric, std::string_view function) {
    schema_.indexes = {{Tokenizer::kHnsw, {{"metric", metric}}}};
    function_ = function;
    const OwnedTerm target = RandomVector();
    for (int tries = 0; !Unwrap(Nearest(target, 1)).FromIndex(); ++tries) {
      ASSERT_LT(tries, 3000);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  // The share of the ten nearest that the index finds.
  double Recall() {
    constexpr int kQueries = 30;
    size_t found = 0;
    for (int query = 0; query < kQueries; ++query) {
      const OwnedTerm target = RandomVector();
      const Answer indexed = Unwrap(Nearest(target, 10));
      EXPECT_EQ(indexed.statements.size(), 10);
      for (const auto& statement : Unwrap(Nearest(target, 10, false)).statements) {
        found += indexed.statements.count(statement);
      }
    }
    return static_cast<double>(found) / (10 * kQueries);
  }

  void SetUp() override {
    Commit(Replace(kFirstSubject, kVectors));
    ASSERT_OK(store_->Fold());
    UseIndex("euclidean", function::kEuclideanDistance);
  }

  std::mt19937_64 random_{1};
  std::string_view function_;
};

TEST_F(VectorSearchTest, FindsNearlyAllUnderEachMetric) {
  EXPECT_GE(Recall(), 0.98);
  UseIndex("cosine", function::kCosineDistance);
  EXPECT_GE(Recall(), 0.98);
  UseIndex("dotproduct", function::kDotDistance);
  EXPECT_GE(Recall(), 0.98);
}

TEST_F(VectorSearchTest, FollowsCommitsSnapshotsAndPendingWrites) {
  for (NodeId subject = kFirstSubject; subject < kFirstSubject + 40; ++subject) {
    const OwnedTerm target = RandomVector();
    Commit(Replace(subject, 1, &target));
    const Timestamp written = now_;
    ASSERT_EQ(NearestSubject(target), subject);
    Commit(Replace(subject, 1, nullptr, /*erase=*/subject % 2 == 0));
    ASSERT_NE(NearestSubject(target), subject);
    view_ = store_->View(kDefaultNamespace, written);
    ASSERT_EQ(NearestSubject(target), subject);

    WriteSet pending = Replace(subject, 1, nullptr, /*erase=*/true);
    pending.Then(Replace(kFirstSubject + kVectors, 1, &target));
    view_ = store_->View(kDefaultNamespace, written, PendingWrites::After(nullptr, pending));
    ASSERT_EQ(NearestSubject(target), kFirstSubject + kVectors);
  }
}

TEST_F(VectorSearchTest, SurvivesRewritesAndClears) {
  for (int round = 0; round < 3; ++round) {
    Commit(Replace(kFirstSubject, kVectors));
    EXPECT_GE(Recall(), 0.98);
  }
  WriteSet others = Replace(kFirstSubject + kVectors, kVectors);
  others.clear_default_graph = true;
  Commit(others);
  EXPECT_GE(Recall(), 0.98);
}

TEST_F(VectorSearchTest, ServesConvertedValues) {
  constexpr Var kConverted = 3;
  const OwnedTerm text(Kind::kString, RandomVector().get().text().value());
  Commit(Replace(kFirstSubject, 1, &text));
  const OwnedTerm type(Term::Integer(static_cast<int>(ValueType::kVector)));
  Expression distance = Call(Op::kCall, function_, {text});
  distance.arguments[0].variable = kConverted;
  const Answer answer =
      Unwrap(Run({Pattern(), Bind{kConverted, Call(Op::kCall, function::kConvert, {type})},
                  Filter{{.op = Op::kBound, .arguments = {Expression::Variable(kConverted)}}},
                  Bind{kDistance, distance}, Sort{{{kDistance}}}, Slice{.limit = 1}}));
  EXPECT_TRUE(answer.FromIndex()) << answer.profile;
  EXPECT_EQ(answer.statements.begin()->first, kFirstSubject);
}

TEST_F(VectorSearchTest, RefusesVectorsOfAnotherSize) {
  const OwnedTerm small = RandomVector(3);
  EXPECT_EQ(Nearest(small, 1).status(),
            InvalidArgument("a vector of 12 numbers has no distance to one of 3"));
  Commit(Replace(kFirstSubject, 1, &small));
  EXPECT_EQ(Nearest(RandomVector(), 1).status(),
            InvalidArgument("a vector of 3 numbers has no distance to one of 12"));
}

}  // namespace
}  // namespace hopgraph
