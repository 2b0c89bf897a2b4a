#include "storage/store.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "storage/delta_writer.h"
#include "storage/fold_scheduler.h"
#include "storage/index_keeper.h"
#include "storage/piece_size.h"
#include "storage/predicate_index.h"
#include "storage/snapshot_view.h"
#include "storage/table_summary.h"
#include "storage/tablets.h"
#include "storage/write_resolver.h"

namespace hopgraph {
namespace storage {
namespace {

class BlockStore final : public Store {
 public:
  BlockStore(kv::Database& database, MemoryBudget& budget, const StoreOptions& options,
             Timestamp folded_through)
      : database_(database),
        budget_(budget),
        tablets_(database, budget, folded_through),
        scheduler_(tablets_, options),
        writer_(tablets_, scheduler_, folded_through),
        indexes_(tablets_, scheduler_, writer_, writing_),
        vectors_(tablets_) {}

  // Learns which families and indexes exist, and takes up the deltas that were never folded.
  Status Recover() {
    const std::lock_guard lock(writing_);
    HG_RETURN_IF_ERROR(database_.Scan(
        AllListingsPrefix(), [&](std::string_view key, std::string_view value) -> Status {
          HG_ASSIGN_OR_RETURN(const FamilyId id, FamilyOfKey(key));
          if (IsIndexStateKey(key)) {
            HG_ASSIGN_OR_RETURN(const IndexState state, DecodeIndexState(value));
            tablets_.indexes().Put(id, state);
            writer_.AdvanceTo(state.since);
          } else {
            tablets_.FindOrAdd(id.space, id.predicate).MarkListed(id.family);
          }
          return OkStatus();
        }));
    HG_RETURN_IF_ERROR(database_.Scan(
        AllDeltasPrefix(), [&](std::string_view key, std::string_view value) -> Status {
          HG_ASSIGN_OR_RETURN(const FamilyId id, FamilyOfKey(key));
          HG_ASSIGN_OR_RETURN(DeltaPtr delta, DecodeDelta(budget_, NumberOfKey(key), value));
          return writer_.Restore(id, std::move(delta));
        }));
    writer_.Release();
    indexes_.Start();
    vectors_.Publish(writer_.newest());
    return OkStatus();
  }

  std::unique_ptr<StoreView> View(Namespace space, Timestamp at,
                                  std::shared_ptr<const PendingWrites> pending,
                                  ViewScope scope) override {
    return MakeSnapshotView(tablets_, vectors_, layer_changes_, space, at, std::move(pending),
                            std::move(scope));
  }

  StatusOr<PieceSize> Measure(Namespace space, Timestamp at, NodeId predicate,
                              SubjectRange subjects) override {
    return MeasurePiece(tablets_, space, at, predicate, subjects);
  }

  StatusOr<std::shared_ptr<const TabletStatistics>> Statistics(Namespace space,
                                                               NodeId predicate) override {
    static const auto none = std::make_shared<const TabletStatistics>();
    Tablet* tablet = predicate == kPredicateIndex ? nullptr : tablets_.Find(space, predicate);
    if (tablet == nullptr) return none;
    return tablet->Statistics();
  }

  bool IsEmpty(Namespace space, NodeId predicate) override {
    const Tablet* tablet = tablets_.Find(space, predicate);
    for (size_t number = 0; tablet != nullptr && number < kStoredFamilyCount; ++number) {
      if (tablet->MayHaveEntries(static_cast<Family>(number))) return false;
    }
    return true;
  }

  Status Apply(Namespace space, Timestamp at, const WriteSet& writes) override {
    const std::lock_guard lock(writing_);
    if (at < writer_.newest()) {
      return FailedPrecondition("the commit at timestamp {} comes after that at {}", at,
                                writer_.newest());
    }
    if (writes.tablets.contains(kPredicateIndex)) {
      return InvalidArgument("no predicate has the id 0");
    }
    indexes_.OpenGroup();
    writer_.AdvanceTo(at);
    vectors_.Note(space, at, writes);
    return FailUnlessOk(StageCommit(space, writes));
  }

  Status Clear(Namespace space, Timestamp at, NodeId predicate) override {
    WriteSet default_graph;
    default_graph.tablets[predicate].clear_default_graph = true;
    HG_RETURN_IF_ERROR(Apply(space, at, default_graph));
    const std::lock_guard lock(writing_);
    Tablet* tablet = tablets_.Find(space, predicate);
    for (const Family family : kFamilies) {
      if (tablet != nullptr) HG_RETURN_IF_ERROR(FailUnlessOk(writer_.StageClear(*tablet, family)));
    }
    return OkStatus();
  }

  Status Ingest(Namespace space, Timestamp at, std::span<const BuiltTable> tables) override {
    std::vector<std::filesystem::path> files;
    std::vector<FamilyId> families;
    for (const BuiltTable& table : tables) {
      HG_ASSIGN_OR_RETURN(const TableSummary summary, DecodeTableSummary(table.summary));
      files.push_back(table.file);
      families.insert(families.end(), summary.families.begin(), summary.families.end());
      for (const Position position : kPositions) {
        for (const BucketRun& run : summary.runs[static_cast<size_t>(position)]) {
          HG_RETURN_IF_ERROR(
              IndexBuckets({space, kPredicateIndex, IndexFamily(position)}, at, run));
        }
      }
    }
    // This takes away the deltas that emptied the tablets. As it folds through `at`, it also leaves
    // older snapshots a state without the tables, and keeps them out after a restart.
    HG_RETURN_IF_ERROR(Fold());
    const std::lock_guard lock(writing_);
    return FailUnlessOk(MoveIn(at, files, families));
  }

  Status SetIndexes(Namespace space, Timestamp at, NodeId predicate,
                    std::span<const Tokenizer> tokenizers) override {
    if (predicate == kPredicateIndex) return InvalidArgument("no predicate has the id 0");
    const std::lock_guard lock(writing_);
    indexes_.OpenGroup();
    writer_.AdvanceTo(at);
    if (std::ranges::count(tokenizers, Tokenizer::kHnsw) == 0) vectors_.Drop(space, predicate);
    return FailUnlessOk(indexes_.SetIndexes(space, predicate, tokenizers));
  }

  std::vector<IndexBuild> IndexBuilds() const override { return tablets_.indexes().Builds(); }

  Status Write(kv::Batch& batch) override {
    HG_RETURN_IF_ERROR(scheduler_.WaitForRoom());
    const std::lock_guard lock(writing_);
    HG_RETURN_IF_ERROR(writer_.Write(batch));
    indexes_.CloseGroup();
    vectors_.Publish(writer_.newest());
    return OkStatus();
  }

  void Expire(Timestamp horizon) override { tablets_.history().Expire(horizon); }

  Status Fold() override { return scheduler_.FoldNow(); }

 private:
  // Half of a commit must never be written.
  Status FailUnlessOk(Status status) {
    if (!status.ok()) scheduler_.Fail(status);
    return status;
  }

  Status IndexBuckets(const FamilyId& index, Timestamp at, const BucketRun& run) {
    constexpr size_t kBucketsAtOnce = 64 << 10;
    uint64_t bucket = 0;
    for (ByteReader steps(run.steps); !steps.rest().empty();) {
      Entries entries;
      while (!steps.rest().empty() && entries.size() < kBucketsAtOnce) {
        entries.Append({Term::Node(bucket += steps.Varint()), Term::Node(run.predicate), {}});
      }
      std::unique_lock lock(writing_);
      writer_.AdvanceTo(at);
      HG_RETURN_IF_ERROR(
          FailUnlessOk(writer_.StageChange(index, {.inserted = std::move(entries)})));
      lock.unlock();
      kv::Batch nothing;
      HG_RETURN_IF_ERROR(Write(nothing));
    }
    return OkStatus();
  }

  Status MoveIn(Timestamp at, const std::vector<std::filesystem::path>& files,
                std::span<const FamilyId> families) {
    kv::Batch listings;
    for (const FamilyId& id : families) listings.Put(ListingKey(id), "");
    HG_RETURN_IF_ERROR(database_.Write(listings));
    // The tables are durable at once, so nothing before them may be lost.
    HG_RETURN_IF_ERROR(database_.Sync());
    HG_RETURN_IF_ERROR(database_.Ingest(files));
    tablets_.history().Interrupt();
    for (const FamilyId& id : families) {
      tablets_.FindOrAdd(id.space, id.predicate).NoteIngested(id.family, at);
    }
    return OkStatus();
  }

  Status StageCommit(Namespace space, const WriteSet& writes) {
    HG_RETURN_IF_ERROR(StageClears(space, writes));
    for (const auto& [predicate, tablet_writes] : writes.tablets) {
      HG_RETURN_IF_ERROR(StageTablet(space, predicate, tablet_writes));
    }
    for (const Position position : kPositions) {
      HG_RETURN_IF_ERROR(writer_.StageChange({space, kPredicateIndex, IndexFamily(position)},
                                             {.inserted = DeriveIndexEntries(writes, position)}));
    }
    return OkStatus();
  }

  Status StageClears(Namespace space, const WriteSet& writes) {
    Status status;
    const auto clear = [&](NodeId predicate, Tablet& tablet) {
      if (!tablet.MayHaveStatementsAt(writer_.newest())) return;
      for (size_t number = 0; number < kStoredFamilyCount; ++number) {
        const auto family = static_cast<Family>(number);
        if (Clears(writes, predicate, family)) status.Update(writer_.StageClear(tablet, family));
      }
    };
    bool any = writes.clear_default_graph || writes.clear_named_graphs || writes.clear_registry;
    if (any) tablets_.ForEach(space, clear);
    for (const auto& [predicate, tablet_writes] : writes.tablets) {
      if (!tablet_writes.clear_default_graph) continue;
      any = true;
      if (Tablet* tablet = tablets_.Find(space, predicate)) clear(predicate, *tablet);
    }
    if (any) indexes_.NoteClears(space, writes);
    return status;
  }

  Status StageTablet(Namespace space, NodeId predicate, const TabletWrites& writes) {
    const auto before = [&, at = writer_.newest()](Family family) {
      return tablets_.StateAt({space, predicate, family}, at);
    };
    WriteResolver resolver(writes, before);
    const auto stage = [&](Family family) -> Status {
      const FamilyId id{space, predicate, family};
      HG_ASSIGN_OR_RETURN(Change change, resolver.ChangeOf(family));
      indexes_.NoteChange(id, change);
      return writer_.StageChange(id, std::move(change));
    };
    // These come first, since they are resolved against the forward family as it was.
    for (const Family family : tablets_.indexes().FamiliesOf(space, predicate)) {
      HG_RETURN_IF_ERROR(stage(family));
    }
    HG_RETURN_IF_ERROR(stage(Family::kFacets));
    for (const Family family : kFamilies) HG_RETURN_IF_ERROR(stage(family));
    return OkStatus();
  }

  kv::Database& database_;
  MemoryBudget& budget_;
  Tablets tablets_;
  LayerChangeCache layer_changes_{budget_};
  // Each thread stops before what it uses is destroyed.
  FoldScheduler scheduler_;
  std::mutex writing_;  // Guards what follows. Taken before any other mutex.
  DeltaWriter writer_;
  IndexKeeper indexes_;
  VectorIndexes vectors_;
};

}  // namespace
}  // namespace storage

StatusOr<std::unique_ptr<Store>> Store::Open(kv::Database& database, MemoryBudget& budget,
                                             const StoreOptions& options) {
  if (options.block_entries == 0) return InvalidArgument("a block must hold at least one entry");
  std::string folded_through;
  HG_ASSIGN_OR_RETURN(const bool folded, database.Get(storage::FoldedKey(), folded_through));
  auto store = std::make_unique<storage::BlockStore>(
      database, budget, options, folded ? ByteReader(folded_through).Varint() : 0);
  HG_RETURN_IF_ERROR(WithContext(store->Recover(), "opening the tablets"));
  return store;
}

}  // namespace hopgraph
