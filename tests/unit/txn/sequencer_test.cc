#include "txn/sequencer.h"

#include <set>
#include <thread>

#include "log/local_log.h"
#include "temporary_folder.h"
#include "txn/edges.h"

namespace hopgraph {
namespace {

struct Server {
  Server(uint64_t token, MemoryBudget& budget)
      : database(Unwrap(kv::Database::Open(folder.path(), budget))),
        replica(Unwrap(Replica::Open(*database, token, budget))) {}

  size_t Count(NodeId predicate) const {
    return CountEdges(*replica->store().View(0, replica->progress().timestamp), predicate);
  }
  size_t StagedParts() const {
    size_t parts = 0;
    EXPECT_OK(database->Scan(KeyOf(ReplicaKey::kStagePart), [&](auto, auto) {
      ++parts;
      return OkStatus();
    }));
    return parts;
  }

  TemporaryFolder folder;
  std::unique_ptr<kv::Database> database;
  std::unique_ptr<Replica> replica;
};

class SequencerTest : public testing::Test {
 protected:
  SequencerTest() { Elect(); }

  void Elect() {
    sequencer_.emplace(log_, *first_.replica, first_.replica->dictionary(), ServerRecord{1, "a"});
  }
  void Follow(Replica& replica) {
    ASSERT_OK(LocalLog(folder_.path(), replica.progress().position)
                  .CatchUp([&](const LogPosition& end, std::string_view group) {
                    return replica.Apply(end, group);
                  }));
  }
  StatusOr<Timestamp> Commit(const WriteSet& writes) {
    return sequencer_->Commit(context_, writes, {}, 0);
  }
  StageId Stage(const std::vector<WriteSet>& parts) {
    const StageId stage = Unwrap(sequencer_->OpenStage(context_));
    for (const WriteSet& part : parts) EXPECT_OK(sequencer_->AddPart(context_, stage, part));
    return stage;
  }

  MemoryBudget budget_{1 << 30};
  RequestContext context_{budget_};
  TemporaryFolder folder_;
  LocalLog log_{folder_.path(), {}};
  Server first_{1, budget_};
  std::optional<Sequencer> sequencer_;
};

TEST_F(SequencerTest, ConcurrentBindsAgreeAndIdsAreDense) {
  constexpr size_t kRounds = 40;
  std::vector<std::vector<NodeId>> seen(8, std::vector<NodeId>(kRounds * 5 + 5));
  std::vector<std::jthread> threads;
  for (std::vector<NodeId>& ids : seen) {
    threads.emplace_back([&] {
      for (size_t first = 0; first < kRounds * 5; first += 5) {
        const Column bound = Unwrap(sequencer_->Bind(context_, NumberedNames(first, 10)));
        std::ranges::copy(bound.payloads(), &ids[first]);
      }
    });
  }
  threads.clear();
  for (const std::vector<NodeId>& ids : seen) EXPECT_EQ(ids, seen[0]);
  EXPECT_EQ(std::set(seen[0].begin(), seen[0].end()).size(), seen[0].size());
  EXPECT_EQ(first_.replica->progress().id_limit(0), kFirstNodeId + seen[0].size());
}

TEST_F(SequencerTest, BindsRepeatsOnceAndPassesLiteralsThrough) {
  Column terms = NumberedNames(0, 1);
  terms.Append(Term::Integer(7));
  terms.Append(terms[0]);
  const Column bound = Unwrap(sequencer_->Bind(context_, terms));
  EXPECT_EQ(bound[0], Term::Node(kFirstNodeId));
  EXPECT_EQ(bound[1], Term::Integer(7));
  EXPECT_EQ(bound[2], bound[0]);
}

TEST_F(SequencerTest, RacingTransactionsAreSerial) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&] {
      for (int done = 0; done < 10;) {
        const Timestamp at = first_.replica->progress().timestamp;
        const size_t count = CountEdges(*first_.replica->store().View(0, at), 20);
        const Status status =
            sequencer_
                ->Commit(context_, Insert({{30, 20, 100 + count}}), {.subjects = {{20, 30}}}, at)
                .status();
        ASSERT_TRUE(status.ok() || absl::IsAborted(status)) << status;
        done += status.ok() ? 1 : 0;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(first_.Count(20), 80U);
}

TEST_F(SequencerTest, KeepsMalformedWritesOutOfTheLog) {
  WriteSet writes = Insert({{30, 20, 31}});
  writes.tablets[20].inserted.objects = NumberedNames(0, 1);
  EXPECT_TRUE(absl::IsInvalidArgument(Commit(writes).status()));
  EXPECT_EQ(Unwrap(Commit(Insert({{30, 20, 31}}))), 1U);
}

TEST_F(SequencerTest, SpreadsTabletsAndEachServerKeepsOnlyItsOwn) {
  ASSERT_OK(sequencer_->Admit({2, "b"}));
  ASSERT_OK(Commit(Insert({{30, kGraphRegistry, 31}, {30, 20, 31}, {30, 21, 31}, {30, 22, 31}})));
  const StageId stage = Stage({Insert({{30, 23, 31}, {30, 20, 32}})});
  ASSERT_OK(sequencer_->CommitStage(context_, stage, 1, {}, 0));
  const Server second(2, budget_);
  Follow(*second.replica);
  EXPECT_EQ(second.replica->catalog().Tablets(0, 1), (std::vector<NodeId>{kGraphRegistry, 20, 22}));
  EXPECT_EQ(second.replica->catalog().Tablets(0, 2), (std::vector<NodeId>{21, 23}));
  EXPECT_EQ(first_.Count(20), 2U);
  EXPECT_EQ(first_.Count(21) + first_.Count(23) + second.Count(20), 0U);
  EXPECT_EQ(second.Count(21) + second.Count(23), 2U);
}

TEST_F(SequencerTest, StagedPartsTakeEffectTogetherAndInOrder) {
  const StageId stage = Stage({Insert({{30, 20, 31}}),
                               {.clear_default_graph = true},
                               Insert({{30, 21, 31}}),
                               Insert({{30, 21, 32}})});
  EXPECT_EQ(first_.Count(21), 0U);
  EXPECT_EQ(Unwrap(sequencer_->CommitStage(context_, stage, 4, {}, 0)), 1U);
  EXPECT_EQ(first_.Count(20), 0U);
  EXPECT_EQ(first_.Count(21), 2U);
  EXPECT_EQ(first_.StagedParts(), 0U);
  EXPECT_TRUE(absl::IsAborted(
      sequencer_->Commit(context_, Insert({{1, 22, 2}}), {.predicates = {21}}, 0).status()));
}

TEST_F(SequencerTest, RefusesAStageThatLostAPartExpiredOrOutlivedItsEpoch) {
  const auto refused = [&](StageId stage, uint64_t parts) {
    return absl::IsAborted(sequencer_->CommitStage(context_, stage, parts, {}, 0).status());
  };
  const StageId expired = Stage({Insert({{30, 20, 31}})});
  EXPECT_TRUE(refused(expired, 2));
  sequencer_->ExpireStages(std::chrono::hours(1));
  EXPECT_EQ(first_.StagedParts(), 1U);
  sequencer_->ExpireStages({});
  EXPECT_EQ(first_.StagedParts(), 0U);
  EXPECT_TRUE(refused(expired, 1));

  const StageId old = Stage({Insert({{30, 20, 31}})});
  Elect();
  EXPECT_TRUE(absl::IsAborted(sequencer_->AddPart(context_, old, Insert({{30, 20, 32}}))));
  EXPECT_TRUE(refused(old, 1));
  EXPECT_EQ(first_.StagedParts() + first_.Count(20), 0U);
}

TEST_F(SequencerTest, AServerThatStartsFromACheckpointHonoursAnEarlierStagedClear) {
  ASSERT_OK(Commit(Insert({{30, 20, 31}})));
  const StageId stage = Stage({{.clear_default_graph = true}});
  const Server late(2, budget_);
  ASSERT_OK(late.replica->Restore(first_.replica->Checkpoint(first_.replica->progress())));
  ASSERT_OK(sequencer_->Admit({2, "b"}));
  ASSERT_OK(Commit(Insert({{30, 21, 31}})));
  Follow(*late.replica);
  EXPECT_EQ(late.Count(21), 1U);
  ASSERT_OK(sequencer_->CommitStage(context_, stage, 1, {}, 0));
  Follow(*late.replica);
  EXPECT_EQ(late.Count(21), 0U);
}

TEST_F(SequencerTest, AReplicaNeverSkipsAGroupAndReadersWaitForIt) {
  Replica& replica = *first_.replica;
  const RequestContext hurried(budget_,
                               RequestContext::Clock::now() + std::chrono::milliseconds(5));
  EXPECT_TRUE(absl::IsDeadlineExceeded(replica.Await(hurried, 1, 0)));
  std::jthread reader([&] { EXPECT_OK(replica.Await(context_, 1, 0)); });
  ASSERT_OK(Commit(Insert({{30, 20, 31}})));
  reader.join();

  std::string unknown;
  EncodeEntry({.type = static_cast<LogEntry::Type>(99)}, unknown);
  const LogPosition before = replica.progress().position;
  EXPECT_FALSE(replica.Apply({.index = before.index + 1}, unknown).ok());
  EXPECT_TRUE(absl::IsUnknown(Commit(Insert({{30, 20, 32}})).status()));
  EXPECT_TRUE(absl::IsUnavailable(Commit(Insert({{30, 20, 33}})).status()));
  EXPECT_EQ(replica.progress().position, before);
  EXPECT_FALSE(replica.Await(context_, 2, 0).ok());
}

TEST_F(SequencerTest, AnExpiredTransactionFreesItsMemoryAndNeverCommits) {
  const TransactionId id = Unwrap(sequencer_->Begin(context_)).transaction;
  ASSERT_OK(sequencer_->AddWrites(context_, id, Insert({{100, 20, 101}}), 0));
  const size_t held = budget_.reserved();
  sequencer_->ExpireTransactions(std::chrono::milliseconds(0));
  EXPECT_LT(budget_.reserved(), held);
  EXPECT_TRUE(absl::IsAborted(
      sequencer_->CommitTransaction(context_, id, Insert({{100, 20, 102}}), 0).status()));
  EXPECT_EQ(first_.Count(20), 0U);
}

TEST_F(SequencerTest, OneLeaseServesManyAllocations) {
  ASSERT_OK(sequencer_->AllocateNodes(context_, 1, {}));
  const LogPosition leased = first_.replica->progress().position;
  for (Uid uid = 10; uid < 10'000; uid += 10) {
    const NodeId chosen = NodeOfUid(uid);
    ASSERT_EQ(Unwrap(sequencer_->AllocateNodes(context_, 2, {&chosen, 1})), chosen + 1);
  }
  EXPECT_EQ(first_.replica->progress().position, leased);
}

}  // namespace
}  // namespace hopgraph
