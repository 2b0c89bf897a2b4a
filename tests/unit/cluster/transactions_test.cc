// Transactions, uids and the schema, alike in one process and over gRPC.
#include <set>

#include "cluster/roles.h"
#include "log/etcd_process.h"
#include "term/uid.h"
#include "txn/edges.h"

namespace hopgraph {
namespace {

constexpr NodeId kOpen = 16;
constexpr NodeId kUpsert = 17;
constexpr NodeId kUnique = 18;
constexpr NodeId kFree = 19;

WriteSet Text(NodeId subject, NodeId predicate, std::string_view text, bool replace = false) {
  Quads quads;
  quads.Append(Term::Node(subject), Term::Node(predicate), OwnedTerm(Kind::kString, text).get());
  WriteSet writes = WriteSet::Of({}, quads);
  if (replace) {
    writes.tablets[predicate].cleared.subjects.Append(Term::Node(subject));
    writes.tablets[predicate].cleared.languages.Append({});
  }
  return writes;
}

PredicateSchema Declared(NodeId id, ValueType type, std::vector<IndexSchema> indexes = {}) {
  return {.name = std::to_string(id), .id = id, .type = type, .indexes = std::move(indexes)};
}

// The parameter says whether the cluster is remote.
class TransactionsTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) {
      etcd_.emplace();
      cluster_ = Unwrap(ConnectToCluster({etcd_->address()}, budget_));
      StartNode(0);
      StartNode(1);
    } else {
      cluster_ = Unwrap(OpenLocalCluster(folder_.path(), budget_));
    }
  }

  void StartNode(size_t node) {
    nodes_[node] = Unwrap(StorageServer::Start(
        {folder_.path() / std::to_string(node), {etcd_->address()}, addresses_[node]}, budget_));
    ASSERT_TRUE(Eventually([&] {
      const auto servers = cluster_->ListServers(context_);
      return servers.ok() && servers->size() > node && cluster_->Ready().ok();
    }));
  }

  // Restarts the one process, or fails over to the other node.
  void ChangeSequencer() {
    if (GetParam()) {
      nodes_[0].reset();
      ASSERT_OK(cluster_->TakeSnapshot(context_));
      StartNode(0);
    } else {
      cluster_.reset();
      SetUp();
    }
  }

  uint64_t Epoch() { return cluster_->KnownSchema(0)->epoch(); }
  TransactionId Begin() { return Unwrap(cluster_->Begin(context_))->transaction(); }
  StatusOr<uint64_t> Commit(TransactionId id, const WriteSet& last = {}) {
    return cluster_->CommitTransaction(context_, id, last, Epoch());
  }
  Status CommitAtOnce(const WriteSet& writes) {
    return cluster_->Commit(context_, writes, {Epoch()}, 0).status();
  }
  StatusOr<std::shared_ptr<const SchemaView>> Alter(const SchemaChange& change) {
    return cluster_->Alter(context_, change, {}, {Epoch()}, 0);
  }
  NodeId Allocate(uint64_t count, const std::vector<NodeId>& chosen = {}) {
    return Unwrap(cluster_->AllocateNodes(context_, count, chosen));
  }

  MemoryBudget budget_{size_t{2} << 30};
  RequestContext context_{budget_};
  std::optional<EtcdProcess> etcd_;
  const TemporaryFolder folder_;
  const std::string addresses_[2] = {FreeAddress(), FreeAddress()};
  std::unique_ptr<StorageServer> nodes_[2];
  std::unique_ptr<Cluster> cluster_;
};

TEST_P(TransactionsTest, ConflictsFollowTheSchema) {
  SchemaChange change{.predicates = {Declared(kUpsert, ValueType::kString, {{Tokenizer::kTerm}}),
                                     Declared(kUnique, ValueType::kString),
                                     Declared(kFree, ValueType::kString)}};
  change.predicates[0].upsert = change.predicates[1].unique = true;
  change.predicates[2].no_conflict = true;
  ASSERT_OK(Alter(change));
  std::vector<Edge> many;
  for (NodeId subject = 1000; subject < 6000; ++subject) many.push_back({subject, kOpen, 7});
  const struct {
    const char* name;
    WriteSet first, second;
    bool conflicts;
  } cases[] = {
      {"one edge", Insert({{1, kOpen, 2}}), Insert({{1, kOpen, 2}}), true},
      {"two edges of a node", Insert({{1, kOpen, 2}}), Insert({{1, kOpen, 3}}), false},
      {"beside a large write", Insert(many), Insert({{1, kOpen, 3}}), false},
      {"one single value", Text(1, kOpen, "a", true), Text(1, kOpen, "b", true), true},
      {"an edge and a clear", Insert({{1, kOpen, 2}}), Text(1, kOpen, "b", true), true},
      {"two single values", Text(1, kOpen, "a", true), Text(2, kOpen, "a", true), false},
      {"one token", Text(1, kUpsert, "red fox"), Text(2, kUpsert, "Red hen"), true},
      {"two tokens", Text(1, kUpsert, "fox"), Text(2, kUpsert, "hen"), false},
      {"one unique value", Text(1, kUnique, "a"), Text(2, kUnique, "a"), true},
      {"@noconflict", Text(1, kFree, "a", true), Text(1, kFree, "b", true), false},
      {"a dropped graph", {.clear_default_graph = true}, Insert({{1, kOpen, 2}}), true},
  };
  for (const auto& c : cases) {
    for (const bool interactive : {true, false}) {
      const TransactionId id = Begin();
      ASSERT_OK(cluster_->AddWrites(context_, id, interactive ? c.second : c.first, Epoch()));
      ASSERT_OK(interactive ? Commit(Begin(), c.first).status() : CommitAtOnce(c.second));
      const Status outcome = Commit(id).status();
      EXPECT_TRUE(c.conflicts ? absl::IsAborted(outcome) : outcome.ok()) << c.name << outcome;
    }
  }
}

TEST_P(TransactionsTest, AnOutcomeOutlivesItsSequencerAndHalfATransactionDoesNot) {
  const TransactionId done = Begin();
  const TransactionId half = Begin();
  const TransactionId dropped = Begin();
  ASSERT_OK(cluster_->AddWrites(context_, half, Insert({{1, kOpen, 2}}), 0));
  const uint64_t at = Unwrap(Commit(done, Insert({{3, kOpen, 4}})));
  EXPECT_GT(at, dropped);
  EXPECT_EQ(Unwrap(Commit(done)), at);
  EXPECT_TRUE(absl::IsFailedPrecondition(cluster_->AbortTransaction(context_, done)));
  EXPECT_TRUE(absl::IsInvalidArgument(Commit(at + 99).status()));
  ASSERT_OK(cluster_->AbortTransaction(context_, dropped));
  EXPECT_TRUE(absl::IsAborted(Commit(dropped, Insert({{5, kOpen, 6}})).status()));
  {
    const auto resumed = Unwrap(cluster_->Resume(context_, half));
    EXPECT_LT(PublicTimestamp(resumed->timestamp()), at);
    if (const StoreView* view = resumed->LocalView(1)) {
      EXPECT_EQ(CountEdges(*view, kOpen), 1U);
    }
  }
  const TransactionId last = Begin();

  ChangeSequencer();
  EXPECT_EQ(Unwrap(Commit(done)), at);
  EXPECT_TRUE(absl::IsAborted(cluster_->AddWrites(context_, half, Insert({{1, kOpen, 3}}), 0)));
  EXPECT_TRUE(absl::IsAborted(Commit(half, Insert({{1, kOpen, 3}})).status()));
  EXPECT_GT(Begin(), last);
}

TEST_P(TransactionsTest, ReadersGetDistinctIdsForFewRecords) {
  std::set<TransactionId> ids;
  for (int i = 0; i < 5000; ++i) ids.insert(Begin());
  EXPECT_EQ(ids.size(), 5000U);
  EXPECT_EQ(SnapshotOf(*ids.rbegin()), 5U);
}

TEST_P(TransactionsTest, NoUidComesTwice) {
  EXPECT_EQ(Allocate(2), NodeOfUid(1));
  EXPECT_EQ(Allocate(1, {NodeOfUid(9)}), NodeOfUid(10));
  const Column iri = Column::Repeat(OwnedTerm::Name(IriOfUidNode(NodeOfUid(500'000))), 1);
  const Column node = Unwrap(cluster_->Bind(context_, iri));
  EXPECT_EQ(node[0], Term::Node(NodeOfUid(500'000)));
  EXPECT_TRUE(Unwrap(Unwrap(cluster_->TakeSnapshot(context_))->names().ToNames(context_, node)) ==
              iri);
  const std::vector<NodeId> unnamed = {kFirstNodeId};
  EXPECT_TRUE(absl::IsInvalidArgument(cluster_->AllocateNodes(context_, 0, unnamed).status()));
  const NodeId last = Allocate(1);
  EXPECT_EQ(last, NodeOfUid(500'001));
  ChangeSequencer();
  EXPECT_GT(Allocate(1), last);
}

TEST_P(TransactionsTest, TheSchemaKnowsWhatItsTabletsHold) {
  ASSERT_OK(CommitAtOnce(Text(1, kOpen, "red fox")));
  ASSERT_OK(CommitAtOnce(Text(1, kFree, "hen")));
  const TransactionId stale = Begin();
  ASSERT_OK(cluster_->AddWrites(context_, stale, Text(2, kOpen, "a"), 0));
  const SchemaChange change{
      .predicates = {Declared(kOpen, ValueType::kString, {{Tokenizer::kTerm}}),
                     Declared(kFree, ValueType::kString, {{Tokenizer::kTerm}}),
                     Declared(kUnique, ValueType::kPassword)},
      .types = {{"Animal", {"16"}}}};
  {
    const auto schema = Unwrap(Alter(change));
    EXPECT_TRUE(schema->Find(kOpen)->needs_conversion);
    EXPECT_FALSE(schema->Find("18")->needs_conversion);
    EXPECT_TRUE(absl::IsAborted(Commit(stale).status()));
    EXPECT_TRUE(absl::IsAborted(cluster_->Commit(context_, Text(2, kOpen, "a"), {}, 0).status()));
    EXPECT_TRUE(Eventually([&] {
      const auto now = Unwrap(cluster_->TakeSnapshot(context_));
      return now->schema().Find(kOpen)->indexes[0].ready &&
             now->schema().Find(kFree)->indexes[0].ready;
    }));
    EXPECT_FALSE(schema->Find(kOpen)->indexes[0].ready);
    // A finished index is no change of rules.
    ASSERT_OK(cluster_->Commit(context_, Text(2, kOpen, "a"), {schema->epoch()}, 0));
  }
  ASSERT_OK(CommitAtOnce(Text(1, kUnique, "hash")));
  EXPECT_TRUE(absl::IsInvalidArgument(
      Alter({.predicates = {Declared(kUnique, ValueType::kString)}}).status()));

  ChangeSequencer();
  EXPECT_EQ(*cluster_->KnownSchema(0)->FindType("Animal"), change.types[0]);
  EXPECT_TRUE(Unwrap(Alter({.drop_all = true}))->empty());
  EXPECT_FALSE(Unwrap(Alter(change))->Find(kOpen)->needs_conversion);
}

INSTANTIATE_TEST_SUITE_P(LocalAndRemote, TransactionsTest, testing::Bool());

}  // namespace
}  // namespace hopgraph
