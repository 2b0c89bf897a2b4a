#include <gtest/gtest.h>

#include <numeric>
#include <thread>

#include "storage/index_key.h"
#include "storage/keys.h"
#include "store_harness.h"

namespace hopgraph {
namespace {

constexpr NodeId kPredicate = 20;

// Gives each of `count` subjects one object.
std::vector<Statement> Chain(size_t count, NodeId predicate = kPredicate) {
  std::vector<Statement> statements;
  for (NodeId node = 100; statements.size() < count; ++node) {
    statements.push_back({predicate, {}, Term::Node(node), Term::Node(node + 1)});
  }
  return statements;
}

std::vector<size_t> BlockSizes(const StoreView& view, NodeId predicate = kPredicate) {
  const std::unique_ptr<ListReader> reader = Unwrap(view.Read(predicate, Family::kForward));
  std::vector<size_t> sizes(reader->block_count());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = Unwrap(reader->BlockAt(i))->targets.size();
  return sizes;
}

template <class Condition>
bool Eventually(Condition condition) {
  for (int tries = 0; tries < 1500 && !condition(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return condition();
}

TEST(IndexKeyTest, DigestsOnlyLongLiteralsAndKeepsTheirIdentity) {
  TextArena arena;
  const std::string text(kLongestIndexKey + 1, 'x');
  const auto key = [&](Kind kind, std::string_view value, std::string_view annotation) {
    return IndexKey(arena.Make(kind, value, annotation), arena);
  };
  const Term english = key(Kind::kLangString, text, "en");
  EXPECT_EQ(english.kind, Kind::kDigest);
  EXPECT_EQ(IndexKey(english, arena), english);
  EXPECT_EQ(key(Kind::kLangString, text, "EN"), english);
  EXPECT_NE(key(Kind::kTyped, text, "en"), english);
  EXPECT_NE(key(Kind::kLangString, "n" + text, "e"), english);
  EXPECT_EQ(key(Kind::kString, text.substr(1), "").kind, Kind::kString);
}

TEST(StoreTest, FoldsSplitMergeAndDropBlocks) {
  StoreHarness harness({.block_entries = 16});
  harness.Commit(1, {.inserted = Chain(48)});
  ASSERT_OK(harness.store->Fold());
  EXPECT_EQ(BlockSizes(*harness.View(1)), (std::vector<size_t>{16, 16, 16}));

  harness.Commit(2, {.erased = Chain(14)});
  EXPECT_EQ(BlockSizes(*harness.View(2)), (std::vector<size_t>{2, 16, 16}));
  ASSERT_OK(harness.store->Fold());
  EXPECT_EQ(BlockSizes(*harness.View(2)), (std::vector<size_t>{9, 9, 16}));

  harness.Commit(3, {.clear_default_graph = true, .clear_named_graphs = true});
  EXPECT_TRUE(Unwrap(harness.View(3)->Predicates()).empty());
  ASSERT_OK(harness.store->Fold());
  EXPECT_EQ(harness.CountKeys(kv::Area::kTablets), 0);
  EXPECT_EQ(harness.CountKeys(kv::Area::kBlocks), 1);  // How far it is folded.
  harness.Commit(4, {.clear_default_graph = true, .clear_named_graphs = true});
  EXPECT_EQ(harness.CountKeys(kv::Area::kDeltas), 0);
}

TEST(StoreTest, AHugeLiteralHasABlockToItself) {
  StoreHarness harness;
  const OwnedTerm huge(Kind::kString, std::string(1 << 20, 'x'));
  std::vector<Statement> statements = Chain(5);
  statements[2].object = huge.get();
  harness.Commit(1, {.inserted = statements});
  ASSERT_OK(harness.store->Fold());
  EXPECT_EQ(BlockSizes(*harness.View(1)), (std::vector<size_t>{2, 1, 2}));
}

TEST(StoreTest, RefusesSnapshotsPastTheHorizonButKeepsThoseBeingRead) {
  StoreHarness harness;
  harness.Commit(1, {.inserted = Chain(3)});
  ASSERT_OK(harness.store->Fold());
  std::unique_ptr<ListReader> running = Unwrap(harness.View(1)->Read(kPredicate, Family::kForward));
  harness.Commit(2, {.erased = Chain(3)});
  ASSERT_OK(harness.store->Fold());
  harness.store->Expire(2);
  EXPECT_EQ(Unwrap(running->BlockAt(0))->targets.size(), 3);
  running = nullptr;
  for (int restarts = 0; restarts < 2; ++restarts) {
    EXPECT_TRUE(
        absl::IsFailedPrecondition(harness.View(1)->Read(kPredicate, Family::kForward).status()));
    EXPECT_EQ(BlockSizes(*harness.View(2)), std::vector<size_t>{0});
    harness.Reopen();
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(harness.View(1)->Predicates().status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(harness.store->Apply(kDefaultNamespace, 1, {})));
}

TEST(StoreTest, OldErasShareASnapshotAndTheirFilesGoWithTheHorizon) {
  StoreHarness harness({.thin_after = {}});
  const auto files = [&] {
    const std::filesystem::path folder = harness.database->folder() / "history";
    return exists(folder) ? std::distance(std::filesystem::directory_iterator(folder), {}) : 0;
  };
  for (Timestamp at = 1; at <= 70; ++at) {
    harness.Commit(at, {.inserted = Chain(at)});
    ASSERT_OK(harness.store->Fold());
  }
  EXPECT_EQ(files(), 68);  // The first era has a snapshot, and the sixty-fifth.
  harness.store->Expire(66);
  EXPECT_EQ(files(), 5);
  EXPECT_TRUE(absl::IsFailedPrecondition(harness.View(65)->Predicates().status()));
  for (Timestamp at = 66; at <= 70; ++at) {
    EXPECT_EQ(BlockSizes(*harness.View(at)), std::vector<size_t>{at});
  }
  harness.Reopen();
  EXPECT_EQ(files(), 0);
}

TEST(StoreTest, KeepsNamespacesApart) {
  StoreHarness harness;
  harness.Commit(1, {.inserted = Chain(3)}, 7);
  harness.Commit(2, {.clear_default_graph = true, .inserted = Chain(1, 21)});
  harness.Reopen();
  EXPECT_EQ(BlockSizes(*harness.store->View(7, 2)), std::vector<size_t>{3});
  EXPECT_EQ(Unwrap(harness.View(2)->Predicates()), std::vector<NodeId>{21});
  EXPECT_EQ(Unwrap(harness.View(2)->PredicatesOf(100, Position::kSubject)),
            std::vector<NodeId>{21});
  EXPECT_TRUE(Unwrap(harness.View(2)->PredicatesOf(9000, Position::kSubject)).empty());
}

TEST(StoreTest, FoldsAndClosesIdleTabletsByItself) {
  StoreHarness harness({}, 2 << 20);
  for (NodeId predicate = 20; predicate < 420; ++predicate) {
    harness.Commit(predicate, {.inserted = Chain(2, predicate)});
  }
  EXPECT_TRUE(Eventually([&] { return harness.CountKeys(kv::Area::kDeltas) == 0; }));
  EXPECT_TRUE(Eventually([&] { return harness.budget.reserved() <= harness.budget.limit() / 8; }));
  EXPECT_EQ(BlockSizes(*harness.View(500)), std::vector<size_t>{2});
  EXPECT_EQ(BlockSizes(*harness.View(25), 25), std::vector<size_t>{2});
  EXPECT_EQ(BlockSizes(*harness.View(25), 26), std::vector<size_t>{0});
}

TEST(StoreTest, FindHoldsFewBlocksWhenTheCacheIsFull) {
  constexpr size_t kBlocks = 400;
  constexpr size_t kEntries = 32;
  StoreHarness harness({.block_entries = kEntries}, 16 << 10);
  Update update;
  for (NodeId node = 100; node < 100 + kBlocks * kEntries; ++node) {
    update.inserted.push_back({kPredicate, {}, Term::Node(node), Term::Node(2 * node)});
  }
  harness.Commit(1, update);
  ASSERT_OK(harness.store->Fold());
  Column keys;
  for (size_t block = 0; block < kBlocks; ++block) keys.Append(Term::Node(100 + block * kEntries));
  const auto reader = Unwrap(harness.View(1)->Read(kPredicate, Family::kForward));
  Buffer<ListRef> lists;
  const Column::Owner owner = Unwrap(reader->Find(keys, lists));
  ASSERT_EQ(lists.size(), kBlocks);
  std::set<const ListBatch*> blocks;
  for (const ListRef& list : lists) {
    EXPECT_EQ(list.block->targets[list.begin], Term::Node(2 * keys[list.row].payload));
    blocks.insert(list.block);
  }
  EXPECT_LT(blocks.size(), 100);
}

TEST(StoreTest, LargeFoldsExtendBlocksUntilTheyDouble) {
  StoreHarness harness({.block_entries = 8}, 4 << 10);
  for (Timestamp at = 1; at <= 10; ++at) {
    Update update;
    for (NodeId node = 100; node < 116; node += at == 1 ? 1 : 8) {
      update.inserted.push_back({kPredicate, {}, Term::Node(node), Term::Node(100 + at)});
    }
    harness.Commit(at, update);
    ASSERT_OK(harness.store->Fold());
  }
  for (Timestamp at = 1; at <= 9; ++at) {
    EXPECT_EQ(BlockSizes(*harness.View(at)), std::vector<size_t>(2, 7 + at));
  }
  harness.Reopen();
  const std::vector<size_t> sizes = BlockSizes(*harness.View(10));
  EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), size_t{0}), 34);
  EXPECT_LE(std::ranges::max(sizes), 8);
}

TEST(StoreTest, ReportsADamagedBlock) {
  StoreHarness harness;
  harness.Commit(1, {.inserted = Chain(3)});
  ASSERT_OK(harness.store->Fold());
  kv::Batch batch;
  batch.Put(storage::RecordKey({kDefaultNamespace, kPredicate}, storage::Record::kBlock, 0), "");
  ASSERT_OK(harness.database->Write(batch));
  const auto reader = Unwrap(harness.View(1)->Read(kPredicate, Family::kForward));
  Buffer<ListRef> lists;
  EXPECT_TRUE(absl::IsDataLoss(reader->Find(Column(Kind::kNode, {100}), lists).status()));
}

TEST(StoreTest, StatisticsCoverDeltasAndBlocks) {
  StoreHarness harness({.block_entries = 64});
  const auto reverse = [&] {
    return (*Unwrap(harness.store->Statistics(kDefaultNamespace, kPredicate)))[Family::kReverse];
  };
  EXPECT_EQ(reverse().entries, 0);
  std::vector<Statement> statements = Chain(1000);
  for (int i = 0; i < 1000; ++i) statements[i].object = Term::Integer(std::max(i, 299));
  harness.Commit(1, {.inserted = statements});
  for (int folds = 0; folds < 2; ++folds) {
    const FamilyStatistics statistics = reverse();
    EXPECT_EQ(statistics.entries, 1000);
    EXPECT_EQ(statistics.keys, 701);
    EXPECT_EQ(statistics.squared_sizes, 300 * 300 + 700);
    EXPECT_EQ(statistics.key_kinds, KindBit(Kind::kInteger));
    EXPECT_EQ(statistics.heavy_hitters.front().key.get(), Term::Integer(299));
    EXPECT_EQ(statistics.heavy_hitters.front().entries, 300);
    const std::vector<Term>& quantiles = statistics.quantiles;
    EXPECT_EQ(quantiles.front(), Term::Integer(299));
    EXPECT_NEAR(quantiles[quantiles.size() / 2].signed_value(), 500, 20);
    EXPECT_EQ(quantiles.back(), Term::Integer(999));
    ASSERT_OK(harness.store->Fold());
  }
  harness.Commit(2, {.clear_default_graph = true, .inserted = Chain(2)});
  EXPECT_EQ(reverse().entries, 2);
  EXPECT_EQ(reverse().key_kinds, KindBit(Kind::kNode));
}

}  // namespace
}  // namespace hopgraph
