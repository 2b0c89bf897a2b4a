#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/statistics.h"
#include "kv/database.h"
#include "storage/block.h"
#include "storage/change.h"
#include "storage/history.h"
#include "storage/keys.h"
#include "storage/outline.h"
#include "storage/slot_index.h"

namespace hopgraph::storage {

// What every part of a store works with.
struct Resources {
  kv::Database& database;
  MemoryBudget& budget;
  std::atomic<size_t>& directory_bytes;  // Of all directories, without deltas and cached blocks.
};

// A block in RocksDB. Directories share it, and so its cached form, until a fold replaces it.
struct StoredBlock {
  StoredBlock(MemoryBudget& budget, uint64_t number, Outline outline)
      : number(number), outline(std::move(outline)), cache(budget) {}

  const uint64_t
      number;  // Within its family. Shared only with its versions that have other additions.
  const Outline outline;
  CacheCell cache;
};

using StoredBlocks = std::vector<std::shared_ptr<StoredBlock>>;

// The deltas that a reader sees: those whose sequence is in (cleared, last]. If `cleared` is not 0,
// the reader sees no stored block either.
struct Cut {
  uint64_t cleared = 0;
  uint64_t last = 0;
};

// A block, and the changes that are still to be applied to it.
struct Layers {
  std::shared_ptr<const Block> block;
  std::vector<Piece> pieces;
};

// One family between two folds: a fixed run of blocks, each in a slot, and the deltas since.
// Without blocks it has one empty slot. Thread-safe.
class Directory {
 public:
  // `blocks` ascend by bound.
  Directory(Resources resources, const FamilyId& id, StoredBlocks blocks);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  // Reads the family's outlines, but no block and no delta.
  static StatusOr<std::shared_ptr<Directory>> Load(Resources resources, const FamilyId& id);
  // The family as it was in `past`. Shares the blocks that `newer` still has.
  static StatusOr<std::shared_ptr<Directory>> LoadPast(const Directory& newer,
                                                       const History::Past& past);

  const SlotIndex& slots() const { return slots_; }
  const StoredBlocks& blocks() const { return blocks_; }

  // Sequences must ascend. Returns true if it leaves a slot with enough changes to slow reads.
  bool Add(DeltaPtr delta);
  std::vector<DeltaPtr> deltas() const;
  Cut CutAt(Timestamp at) const;
  Cut CutThrough(uint64_t sequence) const;

  // The slot's block with the deltas of `cut` merged in. Cached.
  StatusOr<std::shared_ptr<const Block>> Read(size_t slot, Cut cut);
  // The same, but it leaves a few pieces unmerged, for a reader that wants only a few entries.
  StatusOr<Layers> Peek(size_t slot, Cut cut);
  std::vector<Piece> PiecesOf(size_t slot, Cut cut) const;
  // The slot's entries before any piece of `cut`. Adds nothing to the cache.
  StatusOr<Entries> BaseEntries(size_t slot, Cut cut) const;

  // The entries in these slots at `cut`. It reads only those that deltas have changed, so no block
  // may have additions.
  StatusOr<uint64_t> CountEntries(BlockRange slots, Cut cut);

  // To be called before any of the blocks is deleted, with a snapshot that has them all.
  void KeepReadable(std::shared_ptr<const kv::Snapshot> snapshot);

  StatusOr<FamilyStatistics> Statistics() const;

 private:
  struct SlotChanges;
  struct Patched;

  Cut CutBefore(size_t delta_count) const;
  StatusOr<std::shared_ptr<const Block>> Fetch(const StoredBlock& stored) const;
  StatusOr<std::shared_ptr<const Block>> ReadBase(size_t slot, Cut cut);
  StatusOr<std::shared_ptr<const Block>> ReadPatched(size_t slot, Cut cut, SlotChanges& changes);

  const Resources resources_;
  const FamilyId id_;
  const StoredBlocks blocks_;
  const SlotIndex slots_;
  std::vector<uint64_t> entries_before_ = {0};  // Of each block, and of none past the last.
  Reservation memory_;

  mutable std::mutex mutex_;  // Guards what follows. Taken after a slot's, and never held over I/O.
  std::vector<DeltaPtr> deltas_;
  std::vector<uint64_t> clears_;  // The sequences of the deltas that clear.
  absl::flat_hash_map<size_t, std::unique_ptr<SlotChanges>> changes_;
  std::shared_ptr<const kv::Snapshot> snapshot_;  // Null while the blocks are current.
};

}  // namespace hopgraph::storage
