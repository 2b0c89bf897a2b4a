#include "storage/store.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "storage/change.h"
#include "storage/fold_scheduler.h"
#include "storage/predicate_index.h"
#include "storage/snapshot_view.h"
#include "storage/tablets.h"

namespace hopgraph {
namespace storage {
namespace {

class BlockStore final : public Store {
 public:
  BlockStore(kv::Database& database, MemoryBudget& budget, const StoreOptions& options,
             Timestamp horizon)
      : database_(database),
        budget_(budget),
        tablets_(database, budget, horizon),
        newest_(horizon),
        scheduler_(tablets_, options) {}

  // Learns which families exist, and takes up the deltas that were never folded.
  Status Recover() {
    HG_RETURN_IF_ERROR(
        database_.Scan(AllListingsPrefix(), [&](std::string_view key, std::string_view) -> Status {
          HG_ASSIGN_OR_RETURN(const FamilyId id, FamilyOfKey(key));
          tablets_.FindOrAdd(id.space, id.predicate).MarkListed(id.family);
          return OkStatus();
        }));
    HG_RETURN_IF_ERROR(database_.Scan(
        AllDeltasPrefix(), [&](std::string_view key, std::string_view value) -> Status {
          HG_ASSIGN_OR_RETURN(const FamilyId id, FamilyOfKey(key));
          HG_ASSIGN_OR_RETURN(DeltaPtr delta, DecodeDelta(budget_, NumberOfKey(key), value));
          sequence_ = std::max(sequence_, delta->sequence);
          newest_ = std::max(newest_, delta->at);
          Stage(tablets_.FindOrAdd(id.space, id.predicate), id.family, std::move(delta));
          return OkStatus();
        }));
    return Publish();
  }

  std::unique_ptr<StoreView> View(Namespace space, Timestamp at,
                                  std::shared_ptr<const WriteSet> pending) override {
    return MakeSnapshotView(tablets_, space, at, std::move(pending));
  }

  StatusOr<std::shared_ptr<const TabletStatistics>> Statistics(Namespace space,
                                                               NodeId predicate) override {
    static const auto none = std::make_shared<const TabletStatistics>();
    Tablet* tablet = predicate == kPredicateIndex ? nullptr : tablets_.Find(space, predicate);
    if (tablet == nullptr) return none;
    return tablet->Statistics();
  }

  Status Apply(Namespace space, Timestamp at, const WriteSet& writes) override {
    if (at < newest_) {
      return FailedPrecondition("the commit at timestamp {} comes after that at {}", at, newest_);
    }
    if (writes.tablets.contains(kPredicateIndex))
      return InvalidArgument("no predicate has the id 0");
    newest_ = at;
    if (writes.clear_default_graph || writes.clear_named_graphs || writes.clear_registry) {
      StageClears(space, writes);
    }
    for (const auto& [predicate, tablet_writes] : writes.tablets) {
      for (const Family family : kFamilies) {
        StageChange({space, predicate, family}, DeriveChange(tablet_writes, family));
      }
    }
    for (const Position position : kPositions) {
      StageChange({space, kPredicateIndex, IndexFamily(position)},
                  {.inserted = DeriveIndexEntries(writes, position)});
    }
    return OkStatus();
  }

  Status SetIndexes(Namespace, Timestamp, NodeId, std::span<const Tokenizer>) override {
    return OkStatus();
  }
  std::vector<IndexBuild> IndexBuilds() const override { return {}; }

  Status Write(kv::Batch& batch) override {
    HG_RETURN_IF_ERROR(scheduler_.WaitForRoom());
    std::string value;
    for (const auto& [tablet, family, delta] : staged_) {
      value.clear();
      EncodeDelta(*delta, value);
      batch.Put(RecordKey(tablet->IdOf(family), Record::kDelta, delta->sequence), value);
    }
    Status status = database_.Write(batch);
    if (status.ok()) status = Publish();
    if (!status.ok()) scheduler_.Fail(status);
    return status;
  }

  Status Fold() override { return scheduler_.FoldNow(); }

 private:
  struct Staged {
    Tablet* tablet;
    Family family;
    DeltaPtr delta;
  };

  // Only families that may hold something get the delta, so clearing again is nearly free.
  void StageClears(Namespace space, const WriteSet& writes) {
    const DeltaPtr clear = NextDelta(/*clears=*/true, {});
    tablets_.ForEach(space, [&](NodeId predicate, Tablet& tablet) {
      if (!tablet.MayHaveStatementsAt(newest_)) return;
      for (const Family family : kFamilies) {
        if (Clears(writes, predicate, family) && tablet.MayHaveEntries(family)) {
          Stage(tablet, family, clear);
        }
      }
    });
  }

  void StageChange(const FamilyId& id, Change change) {
    if (change.size() == 0) return;
    Tablet* tablet = &tablets_.FindOrAdd(id.space, id.predicate);
    if (change.inserted.empty() && !tablet->MayHaveEntries(id.family)) return;
    Stage(*tablet, id.family, NextDelta(/*clears=*/false, std::move(change)));
  }

  DeltaPtr NextDelta(bool clears, Change change) {
    return std::make_shared<const Delta>(budget_, ++sequence_, newest_, clears, std::move(change));
  }

  void Stage(Tablet& tablet, Family family, DeltaPtr delta) {
    tablet.Announce(family, *delta);
    staged_.push_back({&tablet, family, std::move(delta)});
  }

  // Makes the staged deltas, which must be in RocksDB, readable.
  Status Publish() {
    Backlog added{.sequence = sequence_, .through = newest_};
    for (auto& [tablet, family, delta] : std::exchange(staged_, {})) {
      added.families.insert(tablet->IdOf(family));
      added.bytes += delta->memory.bytes();
      HG_ASSIGN_OR_RETURN(const bool crowded, tablet->Add(family, std::move(delta)));
      added.crowded |= crowded;
    }
    scheduler_.Add(std::move(added));
    return OkStatus();
  }

  kv::Database& database_;
  MemoryBudget& budget_;
  Tablets tablets_;

  // The writing thread's.
  Timestamp newest_;
  uint64_t sequence_ = 0;
  std::vector<Staged> staged_;

  FoldScheduler scheduler_;  // Last, so that its thread stops first.
};

}  // namespace
}  // namespace storage

StatusOr<std::unique_ptr<Store>> Store::Open(kv::Database& database, MemoryBudget& budget,
                                             const StoreOptions& options) {
  if (options.block_entries == 0) return InvalidArgument("a block must hold at least one entry");
  std::string horizon;
  HG_ASSIGN_OR_RETURN(const bool folded, database.Get(storage::HorizonKey(), horizon));
  auto store = std::make_unique<storage::BlockStore>(database, budget, options,
                                                     folded ? ByteReader(horizon).Varint() : 0);
  HG_RETURN_IF_ERROR(WithContext(store->Recover(), "opening the tablets"));
  return store;
}

}  // namespace hopgraph
