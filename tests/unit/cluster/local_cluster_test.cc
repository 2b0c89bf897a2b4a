#include "cluster/data_folder.h"
#include "cluster/roles.h"
#include "cluster/seed.h"
#include "temporary_folder.h"
#include "txn/edges.h"

namespace hopgraph {
namespace {

namespace fs = std::filesystem;

WriteSet ManyEdges(NodeId predicate, NodeId first_subject) {
  std::vector<Edge> edges;
  for (NodeId i = 0; i < 20'000; ++i) edges.push_back({first_subject + i, predicate, 30});
  return Insert(edges);
}

class LocalClusterTest : public testing::Test {
 protected:
  void Reopen() {
    cluster_.reset();
    cluster_ = Unwrap(OpenLocalCluster(data_, budget_));
  }
  size_t Count(NodeId predicate) {
    return CountEdges(*Unwrap(cluster_->TakeSnapshot(context_))->LocalView(1), predicate);
  }
  bool Used() {
    cluster_.reset();
    return Unwrap(HasHeldData(data_, *Unwrap(kv::Database::Open(StoreFolder(data_), budget_))));
  }

  MemoryBudget budget_{1 << 30};
  RequestContext context_{budget_};
  const TemporaryFolder folder_;
  const fs::path data_ = folder_.path() / "data";
  std::unique_ptr<Cluster> cluster_;
};

TEST_F(LocalClusterTest, ReplaysWhatTheStoreLost) {
  Reopen();
  const Column ids = Unwrap(cluster_->Bind(context_, NumberedNames(0, 3)));
  ASSERT_OK(cluster_->Commit(context_, Insert({{16, 17, 18}}), {}, 0));
  auto staged = Unwrap(cluster_->Stage(context_));
  for (const NodeId first : {100, 100'000}) ASSERT_OK(staged->Add(ManyEdges(17, first)));
  EXPECT_EQ(Unwrap(staged->Commit({}, 0)), 2U);
  EXPECT_EQ(Unwrap(staged->Commit({}, 0)), 2U);
  staged.reset();

  for (const bool lose_store : {false, true}) {
    cluster_.reset();
    if (lose_store) fs::remove_all(StoreFolder(data_));
    Reopen();
    EXPECT_EQ(Count(17), 40'001U);
    const auto snapshot = Unwrap(cluster_->TakeSnapshot(context_));
    EXPECT_EQ(snapshot->timestamp(), 2U);
    EXPECT_TRUE(Unwrap(snapshot->names().ToNames(context_, ids)) == NumberedNames(0, 3));
  }
  EXPECT_EQ(Unwrap(cluster_->Bind(context_, NumberedNames(3, 1)))[0], Term::Node(19));
}

TEST_F(LocalClusterTest, StagedWritesAreAllOrNothingWhetherHeldOrNot) {
  Reopen();
  ASSERT_OK(Unwrap(cluster_->Stage(context_))->Add(ManyEdges(20, 100)));
  EXPECT_EQ(Count(20), 0U);
  for (const NodeId predicate : {21, 22}) {
    const auto staged = Unwrap(cluster_->Stage(context_));
    ASSERT_OK(staged->Add({.clear_default_graph = true}));
    ASSERT_OK(staged->Add(Insert({{30, predicate, 31}})));
    if (predicate == 22) {
      ASSERT_OK(staged->Add(ManyEdges(22, 100)));
      EXPECT_EQ(Count(21), 1U);
    }
    EXPECT_EQ(Count(predicate), 0U);
    ASSERT_OK(staged->Commit({}, 0));
  }
  EXPECT_EQ(Count(21), 0U);
  EXPECT_EQ(Count(22), 20'001U);
}

TEST_F(LocalClusterTest, PendingWritesShowOnlyInTheirSnapshot) {
  Reopen();
  const auto snapshot = Unwrap(cluster_->TakeSnapshot(context_));
  const std::vector<NodeId> predicates = {17};
  EXPECT_EQ(Unwrap(snapshot->Describe(predicates))[0].server, 0U);
  ASSERT_OK(cluster_->Bind(context_, NumberedNames(0, 3)));
  snapshot->AddPendingWrites(Insert({{16, 17, 18}}));
  EXPECT_EQ(snapshot->id_limit(), 19U);
  EXPECT_EQ(Unwrap(snapshot->Describe(predicates))[0].server, 1U);
  EXPECT_EQ(snapshot->Servers(), std::vector<ServerId>{1});
  EXPECT_EQ(CountEdges(*snapshot->LocalView(1), 17), 1U);
  EXPECT_EQ(Count(17), 0U);
}

TEST_F(LocalClusterTest, TrimsItsLog) {
  Reopen();
  for (size_t i = 0; i < 5; ++i) {
    Quads quads;
    quads.Append(Term::Node(30 + i), Term::Node(20),
                 OwnedTerm(Kind::kString, std::string(5 << 20, 'x')).get());
    ASSERT_OK(cluster_->Commit(context_, WriteSet::Of({}, quads), {}, 0));
  }
  EXPECT_LE(std::distance(fs::directory_iterator(LogFolder(data_)), {}), 2);
  Reopen();
  EXPECT_EQ(Count(20), 5U);
}

TEST_F(LocalClusterTest, OnlyWritingCountsAsHoldingData) {
  Reopen();
  EXPECT_EQ(Count(20), 0U);
  EXPECT_FALSE(Used());
  Reopen();
  ASSERT_OK(cluster_->Commit(context_, Insert({{30, 20, 31}}), {}, 0));
  EXPECT_TRUE(Used());
}

TEST_F(LocalClusterTest, NeitherRoleTakesTheOthersFolder) {
  Reopen();
  ASSERT_OK(cluster_->Commit(context_, Insert({{30, 20, 31}}), {}, 0));
  cluster_.reset();
  EXPECT_TRUE(absl::IsFailedPrecondition(OpenStorageNodeFolder(data_, budget_).status()));
  Reopen();
  EXPECT_EQ(Count(20), 1U);

  const fs::path node = folder_.path() / "node";
  const uint64_t token = Unwrap(OpenStorageNodeFolder(node, budget_)).token;
  EXPECT_TRUE(absl::IsFailedPrecondition(OpenLocalCluster(node, budget_).status()));
  EXPECT_EQ(Unwrap(OpenStorageNodeFolder(node, budget_)).token, token);
}

TEST_F(LocalClusterTest, ASeededStoreGoesOnFromItsCatalog) {
  const std::vector<NodeId> predicates = {20, 21};
  kv::Batch batch;
  SeedCatalog(predicates, 500, batch);
  ASSERT_OK(Unwrap(kv::Database::Open(StoreFolder(data_), budget_))->Write(batch));
  EXPECT_TRUE(absl::IsFailedPrecondition(OpenStorageNodeFolder(data_, budget_).status()));
  Reopen();
  EXPECT_EQ(Unwrap(cluster_->ListServers(context_))[0].tablets, predicates);
  EXPECT_EQ(Unwrap(cluster_->Bind(context_, NumberedNames(0, 1)))[0], Term::Node(500));
}

}  // namespace
}  // namespace hopgraph
