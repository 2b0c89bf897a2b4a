// Storage nodes and a coordinator in this process, over gRPC, beside a real etcd.
#include <random>
#include <thread>

#include "cluster/roles.h"
#include "log/etcd_process.h"
#include "txn/edges.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

WriteSet NoisyLiteral(NodeId subject, size_t size) {
  std::mt19937 random(subject);
  std::string text(size, '\0');
  for (char& letter : text) letter = static_cast<char>('0' + random() % 64);
  Quads quads;
  quads.Append(Term::Node(subject), Term::Node(16), OwnedTerm(Kind::kString, text).get());
  return WriteSet::Of({}, quads);
}

class RemoteClusterTest : public testing::Test {
 protected:
  // Node i becomes server i + 1.
  void Start(size_t node) {
    const StorageServerOptions options{.data = folder_.path() / std::to_string(node),
                                       .etcd = {etcd_.address()},
                                       .listen = addresses_[node],
                                       .log_capacity = log_capacity_};
    nodes_[node] = Unwrap(StorageServer::Start(options, budget_));
    ASSERT_TRUE(Eventually([&] {
      const auto servers = cluster_->ListServers(context_);
      return servers.ok() && servers->size() > node && cluster_->Ready().ok();
    }));
  }
  StatusOr<Timestamp> Commit(const WriteSet& writes) {
    return cluster_->Commit(context_, writes, {}, 0);
  }
  StatusOr<TabletInfo> Describe(NodeId predicate) {
    const auto fresh = Unwrap(ConnectToCluster({etcd_.address()}, budget_));
    HG_ASSIGN_OR_RETURN(const auto snapshot, fresh->TakeSnapshot(context_));
    HG_ASSIGN_OR_RETURN(const auto tablets, snapshot->Describe({&predicate, 1}));
    return tablets[0];
  }

  MemoryBudget budget_{size_t{2} << 30};
  RequestContext context_{budget_};
  uint64_t log_capacity_ = 64 << 20;
  EtcdProcess etcd_;
  const TemporaryFolder folder_;
  const std::string addresses_[3] = {FreeAddress(), FreeAddress(), FreeAddress()};
  std::unique_ptr<StorageServer> nodes_[3];
  const std::unique_ptr<Cluster> cluster_ = Unwrap(ConnectToCluster({etcd_.address()}, budget_));
};

TEST_F(RemoteClusterTest, BindsCommitsAndCachesAcrossNodes) {
  EXPECT_TRUE(absl::IsUnavailable(cluster_->Ready()));
  for (size_t node = 0; node < 3; ++node) Start(node);
  const Column ids = Unwrap(cluster_->Bind(context_, NumberedNames(0, 5)));
  const Timestamp at = Unwrap(Commit(Insert({{19, 16, 20}, {19, 17, 20}, {19, 18, 20}})));
  EXPECT_TRUE(absl::IsAborted(
      cluster_->Commit(context_, Insert({{20, 16, 20}}), {.subjects = {{17, 19}}}, 0).status()));

  // The snapshot, three servers' statistics and the names; then only the snapshot.
  for (const uint64_t calls : {5, 1}) {
    RequestContext context(budget_);
    const auto snapshot = Unwrap(cluster_->TakeSnapshot(context));
    EXPECT_EQ(snapshot->timestamp(), at);
    const std::vector<TabletInfo> tablets = Unwrap(snapshot->Describe(ids.payloads()));
    for (size_t i = 0; i < 5; ++i) EXPECT_EQ(tablets[i].server, i < 3 ? i + 1 : 0);
    EXPECT_TRUE(Unwrap(snapshot->names().ToNames(context, ids)) == NumberedNames(0, 5));
    EXPECT_EQ(context.total_calls(), calls);
  }
}

TEST_F(RemoteClusterTest, OutlivesItsSequencerButNotWithItsStages) {
  Start(0);
  Start(1);
  ASSERT_OK(cluster_->Bind(context_, NumberedNames(0, 5)));
  const auto staged = Unwrap(cluster_->Stage(context_));
  ASSERT_OK(staged->Add(NoisyLiteral(20, 5 << 20)));
  nodes_[0].reset();
  ASSERT_OK(cluster_->TakeSnapshot(context_));
  EXPECT_TRUE(absl::IsAborted(staged->Commit({}, 0).status()));
  EXPECT_EQ(Unwrap(Commit(Insert({{19, 16, 20}}))), 1U);
  const Status down = Describe(16).status();
  EXPECT_TRUE(absl::IsUnavailable(down));
  EXPECT_NE(Message(down).find("storage node 1 at " + addresses_[0]), std::string::npos) << down;

  Start(0);
  EXPECT_TRUE(Unwrap(cluster_->ListServers(context_))[1].sequencer);
  EXPECT_EQ(Unwrap(cluster_->Bind(context_, NumberedNames(4, 2)))[1], Term::Node(21));
  EXPECT_EQ(Unwrap(Describe(16)).server, 1U);
}

TEST_F(RemoteClusterTest, TrimsToStayWithinItsCapAndAdmitsALateJoiner) {
  log_capacity_ = 1 << 20;
  Start(0);
  Start(1);
  for (NodeId subject = 20; subject < 30; ++subject) {
    ASSERT_OK(Commit(NoisyLiteral(subject, 300'000)));
  }
  Start(2);
  ASSERT_OK(Commit(Insert({{20, 17, 21}, {20, 18, 21}})));
  EXPECT_EQ(Unwrap(Describe(18)).server, 3U);

  nodes_[2].reset();
  ASSERT_OK(Commit(NoisyLiteral(30, 900'000)));
  const Status refused = Commit(NoisyLiteral(31, 900'000)).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refused)) << refused;
  Start(2);
  EXPECT_OK(Commit(NoisyLiteral(31, 900'000)));
}

TEST_F(RemoteClusterTest, AHopEndsWithItsCaller) {
  Start(0);
  const auto hop_ends_as = [&](RequestContext& context, bool cancel) {
    const auto snapshot = Unwrap(cluster_->TakeSnapshot(context));
    const auto hop = Unwrap(snapshot->StartHop(1, {}));
    if (cancel) context.Cancel();
    std::string message;
    EXPECT_FALSE(hop->Read(message));
    return hop->Finish().code();
  };
  RequestContext cancelled(budget_);
  EXPECT_EQ(hop_ends_as(cancelled, true), absl::StatusCode::kCancelled);
  RequestContext late(budget_, RequestContext::Clock::now() + 500ms);
  EXPECT_EQ(hop_ends_as(late, false), absl::StatusCode::kDeadlineExceeded);
  EXPECT_OK(Unwrap(cluster_->TakeSnapshot(context_))->StartHop(1, {})) << "and is never used";
}

TEST_F(RemoteClusterTest, LinesThatBrokeWhileIdleFailNoCall) {
  Start(0);
  ASSERT_OK(Commit(Insert({{19, 16, 20}})));
  const auto other = Unwrap(ConnectToCluster({etcd_.address()}, budget_));
  const auto commit = [&] { return other->Commit(context_, Insert({{19, 16, 21}}), {}, 0); };
  std::vector<std::jthread> callers;
  for (int i = 0; i < 8; ++i) callers.emplace_back([&] { EXPECT_OK(commit()); });
  callers.clear();

  nodes_[0].reset();
  Start(0);
  for (int i = 0; i < 8; ++i) EXPECT_OK(commit()) << "a commit is never sent twice";
}

TEST_F(RemoteClusterTest, StopsWhenEtcdIsEmptied) {
  Start(0);
  Start(1);
  ASSERT_OK(Commit(Insert({{19, 16, 20}})));
  etcd_.Kill();
  std::filesystem::remove_all(etcd_.data());
  etcd_.Start();
  for (size_t node = 0; node < 2; ++node) {
    ASSERT_TRUE(Eventually([&] { return !nodes_[node]->Health().ok(); }));
    EXPECT_TRUE(Message(nodes_[node]->Health()).starts_with("etcd was emptied"));
  }
  EXPECT_FALSE(cluster_->Ready().ok());
}

}  // namespace
}  // namespace hopgraph
