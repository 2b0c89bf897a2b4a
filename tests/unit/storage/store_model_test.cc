// Seeded runs of a store against a set of statements.
#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <thread>

#include "storage/tablet_builder.h"
#include "store_harness.h"

namespace hopgraph {
namespace {

// Every other seed has too little memory to cache a block or to hold two commits' deltas.
size_t MemoryFor(uint64_t seed) { return seed / 4 % 2 == 0 ? 256 << 20 : 16 << 10; }

StoreOptions OptionsFor(uint64_t seed) {
  return {.thin_after = std::chrono::minutes(MemoryFor(seed) < 1 << 20 ? 1 : 0),
          .block_entries = std::array<size_t, 4>{1, 5, 16, 4096}[seed % 4],
          .block_text_bytes = seed % 5 == 0 ? 64U << 10 : 300U};
}

void BulkLoad(StoreHarness& harness, const StatementSet& model, RandomStatements& random) {
  const auto builder = StoreBuilder::Make(*harness.database, harness.folder.path(),
                                          kDefaultNamespace, harness.budget, harness.options);
  for (const NodeId predicate : {NodeId{21}, kGraphRegistry, NodeId{99}, NodeId{20}}) {
    const std::unique_ptr<TabletBuilder> tablet = builder->NewTabletBuilder();
    for (size_t number = 0; number <= static_cast<size_t>(Family::kFacets); ++number) {
      const auto family = static_cast<Family>(number);
      TextArena arena;
      Entries chunk;
      for (const Entry& entry : EntriesOf(model, predicate, family, arena)) {
        chunk.AppendCopy(entry);
        if (random.OneIn(20)) {
          ASSERT_OK(tablet->Add(predicate, family, std::exchange(chunk, {})));
        }
      }
      ASSERT_OK(tablet->Add(predicate, family, chunk));
    }
    ASSERT_OK(tablet->Finish());
  }
  ASSERT_OK(harness.database->Ingest(Unwrap(builder->Finish())));
}

std::vector<Tokenizer> SomeTokenizers(RandomStatements& random) {
  std::vector<Tokenizer> tokenizers = {Tokenizer::kExact};
  if (!random.OneIn(4)) tokenizers.push_back(Tokenizer::kTerm);
  if (random.OneIn(2)) tokenizers.push_back(Tokenizer::kTrigram);
  if (!random.OneIn(4)) tokenizers.push_back(Tokenizer::kTime);
  return tokenizers;
}

class StoreModelTest : public testing::TestWithParam<uint64_t> {
 protected:
  RandomStatements random_{GetParam()};
  StoreHarness harness_{OptionsFor(GetParam()), MemoryFor(GetParam())};
  StatementSet model_;
};

TEST_P(StoreModelTest, ReadsEverySnapshotAsTheModelDoes) {
  if (GetParam() % 3 == 1) {
    while (model_.size() < 500) random_.NextEdgeUpdate(model_, 200).ApplyTo(model_);
    BulkLoad(harness_, model_, random_);
    harness_.Reopen();
    ExpectReads(*harness_.View(0), model_, random_);
  }
  std::map<Timestamp, StatementSet> history = {{0, model_}};
  Timestamp reopened = 0;
  std::unique_ptr<StoreView> held;
  Timestamp held_at = 0;
  for (Timestamp at = 1; at <= 40 && !HasFailure(); ++at) {
    SCOPED_TRACE(at);
    if (random_.OneIn(4)) harness_.SetIndexes(at, 20 + random_.Below(2), SomeTokenizers(random_));
    std::vector<Update> parts;
    while (parts.empty() || random_.OneIn(2)) {
      parts.push_back(random_.NextEdgeUpdate(model_, 90));
      parts.back().ApplyTo(model_);
    }
    // A crash between the parts of a commit has them all come again.
    if (random_.OneIn(12)) {
      for (const Update& part : std::span(parts).first(1 + random_.Below(parts.size()))) {
        harness_.Commit(at, part);
      }
      held = nullptr;
      harness_.Reopen();
      reopened = at;
    }
    for (const Update& part : parts) {
      if (&part != &parts.back() && random_.OneIn(2)) {
        ASSERT_OK(harness_.store->Apply(kDefaultNamespace, at, part.ToWriteSet()));
      } else {
        harness_.Commit(at, part);
      }
      if (random_.OneIn(6)) {
        ASSERT_OK(harness_.store->Fold());
      }
    }
    history[at] = model_;
    if (random_.OneIn(15)) {
      held = nullptr;
      harness_.Reopen();
      reopened = at;
    }
    if (random_.OneIn(2)) ExpectReads(*harness_.View(at), model_, random_);

    const Timestamp past = at - random_.Below(std::min<Timestamp>(at + 1, 9));
    std::unique_ptr<StoreView> view = harness_.View(past);
    const Status status = view->Read(20, Family::kForward).status();
    if (past < reopened && absl::IsFailedPrecondition(status)) continue;
    if (random_.OneIn(3)) {
      const Update update = random_.NextEdgeUpdate(history[past], 40);
      StatementSet overlaid = history[past];
      update.ApplyTo(overlaid);
      const auto pending = PendingWrites::After(nullptr, update.ToWriteSet());
      ExpectReads(*harness_.store->View(kDefaultNamespace, past, pending), overlaid, random_);
    } else if (random_.OneIn(2)) {
      if (held) ExpectReads(*held, history[held_at], random_);
      ExpectReads(*view, history[past], random_);
      held = std::move(view);
      held_at = past;
    }
  }
  harness_.SetIndexes(41, 20, {Tokenizer::kTerm, Tokenizer::kTrigram, Tokenizer::kTime});
  harness_.AwaitIndexes();
  EXPECT_NE(Unwrap(harness_.View(41)->ReadIndex(20, Tokenizer::kTrigram)), nullptr);
  ExpectReads(*harness_.View(41), model_, random_);
}

INSTANTIATE_TEST_SUITE_P(Seeds, StoreModelTest, testing::Range<uint64_t>(0, 16));

class LongTransactionTest : public StoreModelTest {};

TEST_P(LongTransactionTest, ReadsItsOwnWritesAsTheModelDoes) {
  harness_.SetIndexes(1, 20, {Tokenizer::kTerm, Tokenizer::kTime});
  const Update stored = random_.NextEdgeUpdate(model_, 900);
  stored.ApplyTo(model_);
  harness_.Commit(2, stored);
  ASSERT_OK(harness_.store->Fold());

  const StatementSet before = model_;
  std::shared_ptr<const PendingWrites> pending;
  // The first steps crowd the slots, and the others pile layers on them.
  for (size_t step = 0; step < 16 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const Update update = random_.NextEdgeUpdate(model_, std::max<size_t>(6000 >> step / 2, 30));
    update.ApplyTo(model_);
    pending = PendingWrites::After(pending.get(), update.ToWriteSet());
    if (step % 5 == 0)
      ExpectReads(*harness_.store->View(kDefaultNamespace, 2, pending), model_, random_);
  }
  ExpectReads(*harness_.View(2), before, random_);

  std::vector<WriteSet> steps;
  pending->AppendSteps(steps);
  ASSERT_OK(harness_.store->Apply(kDefaultNamespace, 3, WriteSet::Sequence(std::move(steps))));
  harness_.Commit(3, {});
  ExpectReads(*harness_.View(3), model_, random_);
}

INSTANTIATE_TEST_SUITE_P(Seeds, LongTransactionTest, testing::Range<uint64_t>(1, 7));

TEST(StoreConcurrencyTest, ReadersSeeWholeCommitsWhileOthersAreWrittenAndFolded) {
  for (const uint64_t seed : {1, 6}) {
    RandomStatements random(seed);
    std::vector<Update> updates(1);
    std::vector<StatementSet> history(1);
    while (updates.size() < 150) {
      updates.push_back(random.NextEdgeUpdate(history.back(), 30));
      history.push_back(history.back());
      updates.back().ApplyTo(history.back());
    }
    StoreHarness harness(OptionsFor(seed), MemoryFor(seed));
    std::atomic<Timestamp> applied = 0;
    std::atomic<size_t> reads = 0;
    const auto read = [&](const std::stop_token& stop, uint64_t reader_seed) {
      RandomStatements probes(reader_seed);
      for (; !stop.stop_requested(); ++reads) {
        Timestamp at = applied;
        at -= std::min(at, probes.Below(3));
        ExpectReads(*harness.View(at), history[at], probes);
        EXPECT_OK(harness.store->Statistics(kDefaultNamespace, 20));
      }
    };
    const std::jthread first(read, seed + 3);
    const std::jthread second(read, seed + 6);
    const std::jthread folder([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        EXPECT_OK(harness.store->Fold());
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      }
    });
    for (Timestamp at = 1; at < updates.size(); ++at) {
      if (at % 10 == 0) harness.SetIndexes(at, 20, SomeTokenizers(random));
      harness.Commit(at, updates[at]);
      applied = at;
      while (reads < at / 4) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

// A fold that dies between two batches leaves deltas over blocks that already include them.
TEST(StoreRecoveryTest, DeltasThatWereAlreadyFoldedChangeNothing) {
  RandomStatements random(2);
  StoreHarness harness(OptionsFor(2));
  harness.SetIndexes(0, 20, {Tokenizer::kTerm, Tokenizer::kTime});
  StatementSet model;
  for (Timestamp at = 1; at <= 30; ++at) {
    const Update update = random.NextEdgeUpdate(model, 60);
    update.ApplyTo(model);
    harness.Commit(at, update);
    if (at == 15) {
      ASSERT_OK(harness.store->Fold());
    }
  }
  kv::Batch deltas;
  ASSERT_OK(harness.database->Scan(kv::KeyPrefix(kv::Area::kDeltas, kDefaultNamespace),
                                   [&](std::string_view key, std::string_view value) {
                                     deltas.Put(key, value);
                                     return OkStatus();
                                   }));
  ASSERT_OK(harness.store->Fold());
  ASSERT_OK(harness.database->Write(deltas));
  harness.Reopen();
  ExpectReads(*harness.View(30), model, random);
  ASSERT_OK(harness.store->Fold());
  ExpectReads(*harness.View(30), model, random);
  EXPECT_EQ(harness.CountKeys(kv::Area::kDeltas), 0);
}

}  // namespace
}  // namespace hopgraph
