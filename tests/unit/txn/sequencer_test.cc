#include "txn/sequencer.h"

#include <future>
#include <set>
#include <thread>

#include "log/local_log.h"
#include "storage/tablet_builder.h"
#include "temporary_folder.h"
#include "txn/edges.h"
#include "txn/follower_ids.h"
#include "txn/horizon_clock.h"

namespace hopgraph {
namespace {

struct Server {
  Server(uint64_t token, MemoryBudget& budget)
      : database(Unwrap(kv::Database::Open(folder.path(), budget))),
        replica(Unwrap(Replica::Open(*database, token, budget))) {}

  size_t Count(NodeId predicate) const {
    return CountEdges(*replica->store().View(0, replica->progress().timestamp), predicate);
  }
  void Reopen(uint64_t token, MemoryBudget& budget) {
    replica.reset();
    replica = Unwrap(Replica::Open(*database, token, budget));
  }
  bool HasIncomingTables() const { return exists(folder.path() / "incoming"); }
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

class TableBytes final : public TableDestination {
 public:
  TableBytes(std::string& file, std::string& summary) : file_(file), summary_(summary) {}

  Status Append(std::string_view bytes) override {
    file_ += bytes;
    return OkStatus();
  }
  Status Finish(std::string_view summary) override {
    summary_ = summary;
    return OkStatus();
  }

 private:
  std::string& file_;
  std::string& summary_;
};

// Sends the server the stage's only table: `count` edges of `predicate`, from the subject 100 on.
Status SendTable(const Server& server, StageId stage, NodeId predicate, size_t count,
                 bool damaged = false) {
  std::string file;
  std::string summary;
  const auto builder =
      StreamTablets(std::make_unique<TableBytes>(file, summary), 0, server.replica->budget());
  Entries edges;
  for (NodeId i = 0; i < count; ++i) edges.Append({Term::Node(100 + i), Term::Node(30), {}});
  HG_RETURN_IF_ERROR(builder->Add(predicate, Family::kForward, edges));
  HG_RETURN_IF_ERROR(builder->Finish());
  const uint64_t checksum = ExtendTableChecksum(0, file);
  if (damaged) file[10] ^= 1;
  IncomingTables& tables = server.replica->incoming_tables();
  HG_RETURN_IF_ERROR(tables.Write(stage, 0, 0, file));
  HG_RETURN_IF_ERROR(tables.Finish(stage, 0, checksum, summary));
  return tables.Seal(stage, 1);
}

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

  StageId Freeze(NodeId predicate, const std::vector<WriteSet>& parts = {}) {
    const StageId stage = Stage(parts);
    EXPECT_OK(sequencer_->Freeze(context_, stage, {&predicate, 1}, first_.replica->timestamp()));
    return stage;
  }
  // Applies all of the next group but its position, as a crash at the last moment would.
  void CrashInNextGroup(Server& server, uint64_t token) {
    EXPECT_FALSE(LocalLog(folder_.path(), server.replica->progress().position)
                     .CatchUp([&](const LogPosition& end, std::string_view group) {
                       std::string broken(group);
                       EncodeEntry({.type = static_cast<LogEntry::Type>(99)}, broken);
                       return server.replica->Apply(end, broken);
                     })
                     .ok());
    server.Reopen(token, budget_);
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

TEST_F(SequencerTest, AFollowerShowsALargeCommitOnlyOnceItIsSealed) {
  Server follower(2, budget_);
  const auto withholds = [&] {
    Follow(*follower.replica);
    return follower.replica->progress().ends_load;
  };
  ASSERT_OK(Commit(Insert({{30, 20, 31}})));
  EXPECT_FALSE(withholds());
  Quads large;
  large.Append(Term::Node(30), Term::Node(21),
               OwnedTerm(Kind::kString, std::string(kLargeCommitBytes, 'a')).get());
  ASSERT_OK(Commit(WriteSet::Of({}, large)));
  EXPECT_TRUE(withholds());
  ASSERT_OK(sequencer_->SealLoad());
  EXPECT_FALSE(withholds());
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

TEST_F(SequencerTest, EveryServerWritesTheSameCheckpoint) {
  ASSERT_OK(Commit(Insert({{30, 20, 31}})));
  const std::string checkpoint = first_.replica->Checkpoint(first_.replica->progress());
  const Server late(2, budget_);
  ASSERT_OK(late.replica->Restore(checkpoint));
  EXPECT_EQ(late.replica->Checkpoint(late.replica->progress()), checkpoint);
}

TEST_F(SequencerTest, AReplayedStageRepeatsNeitherItsPartsNorItsClears) {
  ASSERT_OK(Commit(Insert({{30, 20, 31}})));
  const StageId stage = Stage({{.clear_default_graph = true}, Insert({{30, 21, 31}})});
  Server twin(1, budget_);
  Follow(*twin.replica);
  ASSERT_OK(sequencer_->CommitStage(context_, stage, 2, {}, 0));
  CrashInNextGroup(twin, 1);
  EXPECT_EQ(twin.StagedParts(), 0U);
  Follow(*twin.replica);
  EXPECT_EQ(twin.Count(20), 0U);
  EXPECT_EQ(twin.Count(21), 1U);
}

TEST_F(SequencerTest, AMoveGoesOnAfterACrashAndItsSourceKeepsOlderSnapshots) {
  constexpr NodeId kEdges = 80'000;
  std::vector<Edge> edges;
  for (NodeId i = 0; i < kEdges; ++i) edges.push_back({100 + i, 20, 30});
  const Timestamp filled = Unwrap(Commit(Insert(edges)));
  Server target(2, budget_);
  ASSERT_OK(sequencer_->Admit({2, "b"}));
  Replica& source = *first_.replica;
  const auto rearrange = [&](ServerList holders, PieceCopy copy) {
    const PieceEdit edit{source.catalog().PiecesOf({0, 20})[0], 0, std::move(holders), copy};
    EXPECT_EQ(Unwrap(sequencer_->Rearrange({&edit, 1})), 1U);
    Follow(*target.replica);
  };
  rearrange({1}, {2, 1});

  // While each chunk is on its way, a commit writes before, within and after it.
  NodeId chunks = 0;
  const auto fetch = [&](const TabletPiece&, SubjectRange subjects, const Progress& at) {
    const NodeId object = 31 + chunks++;
    EXPECT_OK(Commit(Insert({{100, 20, object}, {40'000, 20, object}, {80'000, 20, object}})));
    Follow(*target.replica);
    return ReadStatementChunk(*source.store().View(0, at.timestamp), 20, subjects);
  };
  while (!target.replica->holdings().Copies()[0].done) {
    ASSERT_OK(target.replica->CopyChunk(target.replica->holdings().Copies()[0], fetch));
    target.Reopen(2, budget_);
  }
  EXPECT_EQ(chunks, 3U);
  const auto hash = [&](const Replica& replica) {
    return Unwrap(HashStatements(context_, *replica.store().View(0, replica.timestamp()), 20)).hash;
  };
  EXPECT_EQ(hash(*target.replica), hash(source));

  rearrange({2}, {});
  ASSERT_OK(source.Tidy({0, 20}, {}));
  ASSERT_OK(source.store().Fold());
  EXPECT_EQ(first_.Count(20), 0U);
  EXPECT_EQ(target.Count(20), kEdges + 3 * chunks);
  EXPECT_EQ(CountEdges(*source.store().View(0, filled), 20), kEdges);
}

TEST_F(SequencerTest, TablesFillAnEmptiedTabletAndOlderSnapshotsStay) {
  Store& store = first_.replica->store();
  const Timestamp old = Unwrap(Commit(Insert({{30, 20, 31}, {30, 20, 32}})));
  ASSERT_OK(store.Fold());
  EXPECT_FALSE(store.IsEmpty(0, 20));
  const Timestamp emptied = Unwrap(Commit({.clear_default_graph = true}));
  EXPECT_TRUE(store.IsEmpty(0, 20));

  const StageId stage = Freeze(20, {Insert({{30, 21, 31}})});
  EXPECT_TRUE(absl::IsDataLoss(SendTable(first_, stage, 20, 9000, /*damaged=*/true)));
  ASSERT_OK(SendTable(first_, stage, 20, 9000));
  EXPECT_EQ(first_.Count(20), 0U);
  const Timestamp loaded = Unwrap(sequencer_->CommitStage(context_, stage, 1, {}, 0));
  EXPECT_FALSE(first_.HasIncomingTables());
  EXPECT_EQ(first_.Count(21), 1U);
  EXPECT_EQ(Unwrap(store.View(0, loaded)->PredicatesOf(9099, Position::kSubject)),
            std::vector<NodeId>{20});
  EXPECT_EQ(CountEdges(*store.View(0, old), 20), 2U);  // Its block has the number of a new one.
  ASSERT_OK(Commit(Insert({{99, 20, 31}})));
  ASSERT_OK(store.Fold());
  EXPECT_EQ(first_.Count(20), 9001U);
  EXPECT_EQ(CountEdges(*store.View(0, loaded), 20), 9000U);
  EXPECT_EQ(CountEdges(*store.View(0, emptied), 20), 0U);
  EXPECT_EQ(CountEdges(*store.View(0, old), 20), 2U);
}

TEST_F(SequencerTest, IngestingTwiceIsHarmlessAndMissingTablesAreNotSkipped) {
  const StageId stage = Freeze(20, {{.clear_default_graph = true}});
  Server twin(1, budget_);
  Server forgotten(1, budget_);
  for (Server* server : {&twin, &forgotten}) Follow(*server->replica);
  for (const Server* server : {&first_, &twin}) ASSERT_OK(SendTable(*server, stage, 20, 9000));
  const Timestamp before = first_.replica->timestamp();
  ASSERT_OK(sequencer_->CommitStage(context_, stage, 1, {}, 0));

  CrashInNextGroup(twin, 1);
  EXPECT_FALSE(twin.replica->store().View(0, before)->Read(20, Family::kForward).ok());
  Follow(*twin.replica);
  EXPECT_EQ(twin.Count(20), 9000U);
  EXPECT_FALSE(twin.HasIncomingTables());

  EXPECT_TRUE(
      absl::IsDataLoss(LocalLog(folder_.path(), forgotten.replica->progress().position)
                           .CatchUp(std::bind_front(&Replica::Apply, forgotten.replica.get()))));
}

TEST_F(SequencerTest, AFrozenTabletTakesNoWriteAndStaysWhereItIs) {
  ASSERT_OK(sequencer_->Fence());
  const StageId stage = Freeze(20);
  EXPECT_OK(Commit(Insert({{30, 21, 31}})));
  const auto hurried = [&] {
    return RequestContext(budget_, RequestContext::Clock::now() + std::chrono::milliseconds(20));
  };
  RequestContext committing = hurried();
  EXPECT_FALSE(sequencer_->Commit(committing, Insert({{30, 20, 31}}), {}, 0).ok());
  const StageId other = Stage({Insert({{31, 20, 31}})});
  RequestContext loading = hurried();
  EXPECT_FALSE(sequencer_->CommitStage(loading, other, 1, {}, 0).ok());
  const PieceEdit split{first_.replica->catalog().PiecesOf({0, 20})[0], 200, {kFirstServer}};
  EXPECT_EQ(Unwrap(sequencer_->Rearrange({&split, 1})), 0U);
  EXPECT_EQ(first_.Count(20), 0U);

  auto waiting = std::async(std::launch::async, [&] { return Commit(Insert({{30, 20, 31}})); });
  ASSERT_OK(SendTable(first_, stage, 20, 10));
  const Timestamp loaded = Unwrap(sequencer_->CommitStage(context_, stage, 0, {}, 0));
  EXPECT_GT(Unwrap(waiting.get()), loaded);
  ASSERT_OK(sequencer_->CommitStage(context_, other, 1, {}, 0));
  EXPECT_EQ(first_.Count(20), 12U);
  EXPECT_EQ(Unwrap(sequencer_->Rearrange({&split, 1})), 1U);
}

TEST_F(SequencerTest, AFreezeEndsWithItsStageOrItsSequencer) {
  for (const NodeId predicate : {20, 21}) {
    const StageId stage = Freeze(predicate);
    ASSERT_OK(SendTable(first_, stage, predicate, 10));
    predicate == 20 ? sequencer_->ExpireStages({}) : Elect();
    ASSERT_OK(Commit(Insert({{30, predicate, 31}})));
    EXPECT_FALSE(first_.HasIncomingTables());
    EXPECT_TRUE(absl::IsAborted(SendTable(first_, stage, predicate, 10)));
    EXPECT_TRUE(absl::IsAborted(sequencer_->CommitStage(context_, stage, 0, {}, 0).status()));
    EXPECT_EQ(first_.Count(predicate), 1U);
  }
}

TEST_F(SequencerTest, ATabletWrittenSinceItWasEmptyIsNotFrozen) {
  const NodeId predicate = 20;
  const Timestamp written = Unwrap(Commit(Insert({{30, predicate, 31}})));
  EXPECT_TRUE(
      absl::IsAborted(sequencer_->Freeze(context_, Stage({}), {&predicate, 1}, written - 1)));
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

TEST_F(SequencerTest, KnowsATransactionThatAFollowerBeganAtACommitUnderWay) {
  // Lets an append be read before it returns.
  struct SlowLog final : Log {
    explicit SlowLog(Log& real) : real(real) {}
    Status CatchUp(Visitor visit) override { return real.CatchUp(visit); }
    StatusOr<LogPosition> Append(std::string_view group) override {
      StatusOr<LogPosition> end = real.Append(group);
      if (after_append) after_append();
      return end;
    }
    Log& real;
    std::function<void()> after_append;
  } slow(log_);
  Sequencer sequencer(slow, *first_.replica, first_.replica->dictionary(), {1, "a", "", 2});
  ASSERT_OK(sequencer.Fence());
  std::future<Status> added;
  slow.after_append = [&] {
    std::this_thread::sleep_for(2 * kCommitOverdue);
    added = std::async(std::launch::async, [&] {
      return sequencer.AddWrites(context_, PublicTimestamp(1), Insert({{30, 20, 32}}), 0);
    });
    added.wait_for(std::chrono::milliseconds(50));
  };
  EXPECT_EQ(Unwrap(sequencer.Commit(context_, Insert({{30, 20, 31}}), {}, 0)), 1U);
  EXPECT_TRUE(absl::IsAborted(added.get()));
}

TEST_F(SequencerTest, FollowersBeginTransactionsThatWriteAndNoIdComesTwice) {
  Sequencer sequencer(log_, *first_.replica, first_.replica->dictionary(), {1, "a", "", 2});
  Server second(2, budget_);
  Server third(3, budget_);
  ASSERT_OK(sequencer.Admit({2, "b", "", 2}));
  ASSERT_OK(sequencer.Admit({3, "c", "", 2}));
  std::set<TransactionId> ids;
  std::optional<FollowerIds> of_second(*second.replica);
  FollowerIds of_third(*third.replica);
  // Takes every id that the followers have left, and returns how many.
  const auto drain = [&] {
    const size_t before = ids.size();
    Follow(*second.replica);
    Follow(*third.replica);
    for (FollowerIds* follower : {&*of_second, &of_third}) {
      for (TransactionId id; !OnlyReads(id = follower->Take(first_.replica->timestamp()));) {
        EXPECT_TRUE(ids.insert(id).second);
      }
      EXPECT_TRUE(follower->RunsLow() || follower == &*of_second);
    }
    return ids.size() - before;
  };
  EXPECT_EQ(drain(), 0U);
  ASSERT_OK(sequencer.Tick(0));
  EXPECT_EQ(drain(), 1024U);
  for (int i = 0; i < 1023; ++i) ids.insert(Unwrap(sequencer.Begin(context_)).transaction);
  EXPECT_EQ(ids.size(), 2047U);
  EXPECT_EQ(SnapshotOf(*ids.rbegin()), 1U);

  of_second.emplace(*second.replica);  // As after a restart.
  EXPECT_EQ(drain(), 0U);
  ASSERT_OK(sequencer.SetServerState(2, ServerState::kDropped));  // The third takes its share.
  EXPECT_EQ(drain(), 0U);
  EXPECT_OK(sequencer.CommitTransaction(context_, *ids.rbegin(), Insert({{30, 20, 31}}), 0));
  EXPECT_EQ(drain(), 512U);
}

TEST_F(SequencerTest, EveryReplicaTakesTheHorizonFromTheLogAndKeepsIt) {
  for (NodeId object = 31; object <= 33; ++object) ASSERT_OK(Commit(Insert({{30, 20, object}})));
  const std::unique_ptr<StoreView> running = first_.replica->store().View(0, 1);
  ASSERT_OK(sequencer_->MoveHorizon(2));
  ASSERT_OK(sequencer_->MoveHorizon(1));
  EXPECT_EQ(CountEdges(*running, 20), 1U);

  Server follower(2, budget_);
  Follow(*follower.replica);
  Server restarted(3, budget_);
  Follow(*restarted.replica);
  restarted.Reopen(3, budget_);
  Server joiner(4, budget_);
  ASSERT_OK(joiner.replica->Restore(first_.replica->Checkpoint(first_.replica->progress())));
  for (const Server* server : {&first_, &follower, &restarted, &joiner}) {
    Store& store = server->replica->store();
    EXPECT_TRUE(absl::IsFailedPrecondition(store.View(0, 1)->Read(20, Family::kForward).status()));
    EXPECT_OK(store.View(0, 2)->Read(20, Family::kForward));
  }
}

TEST(HorizonClockTest, PassesASnapshotOnlyALifetimeAfterItWasReplaced) {
  HorizonClock clock(std::chrono::seconds(300));
  for (Timestamp second = 0; second < 1000; ++second) {
    const Timestamp due = second < 300 ? 0 : (second - 300) / 10 * 10;
    EXPECT_EQ(clock.Advance(second, HorizonClock::Clock::time_point(std::chrono::seconds(second))),
              due);
  }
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
