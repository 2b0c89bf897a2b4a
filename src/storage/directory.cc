#include "storage/directory.h"

#include <algorithm>
#include <limits>

#include "base/bisect.h"
#include "monitor/counters.h"
#include "storage/summary.h"

namespace hopgraph::storage {
namespace {

// A slot is crowded once it has this many pieces, or this many changed entries.
constexpr size_t kCrowdedPieces = 1024;
constexpr size_t kCrowdedEntries = 16 << 10;
// The fixed cost of merging a slot, in entries.
constexpr size_t kMergeOverhead = 128;

std::vector<Entry> BoundsOf(const StoredBlocks& blocks) {
  std::vector<Entry> bounds(std::max<size_t>(blocks.size(), 1));
  for (size_t i = 0; i < blocks.size(); ++i) bounds[i] = blocks[i]->outline.bound.get();
  return bounds;
}

StatusOr<StoredBlocks> LoadBlocks(Resources resources, const FamilyId& id,
                                  const kv::Snapshot* snapshot) {
  StoredBlocks blocks;
  HG_RETURN_IF_ERROR(resources.database.Scan(
      RecordPrefix(id, Record::kOutline),
      [&](std::string_view key, std::string_view value) -> Status {
        HG_ASSIGN_OR_RETURN(Outline outline, DecodeOutline(value));
        blocks.push_back(
            std::make_shared<StoredBlock>(resources.budget, NumberOfKey(key), std::move(outline)));
        return OkStatus();
      },
      snapshot));
  std::ranges::sort(blocks, std::less(),
                    [](const auto& block) { return block->outline.bound.get(); });
  return blocks;
}

}  // namespace

struct Directory::SlotChanges {
  explicit SlotChanges(MemoryBudget& budget) : patched(budget) {}

  // The number of pieces whose sequence is at most `sequence`.
  size_t CountThrough(uint64_t sequence) const {
    return std::ranges::upper_bound(sequences, sequence) - sequences.begin();
  }

  // Guarded by the directory's mutex.
  std::vector<uint64_t> sequences;
  std::vector<Piece> pieces;
  size_t entries = 0;

  std::mutex merging;  // Lets one reader merge for all that want the same.
  CacheCell patched;
};

// The newest merge of a slot. A later reader goes on from it.
struct Directory::Patched {
  Patched(Cut cut, size_t borrowed_bytes, ListBatch lists)
      : cut(cut), borrowed_bytes(borrowed_bytes), block(std::move(lists)) {}

  Cut cut;
  size_t borrowed_bytes;  // A bound on the stored block's text, which this keeps alive.
  Block block;
};

Directory::Directory(Resources resources, const FamilyId& id, StoredBlocks blocks)
    : resources_(resources),
      id_(id),
      blocks_(std::move(blocks)),
      slots_(BoundsOf(blocks_)),
      memory_(resources.budget) {
  entries_before_.reserve(blocks_.size() + 1);
  for (const auto& block : blocks_) {
    entries_before_.push_back(entries_before_.back() + block->outline.entries);
  }
  size_t bytes = sizeof *this + slots_.bytes() + blocks_.size() * sizeof(uint64_t);
  for (const auto& block : blocks_) bytes += sizeof block + sizeof *block + block->outline.bytes();
  memory_.ForceResize(bytes);
  resources_.directory_bytes += bytes;
}

Directory::~Directory() { resources_.directory_bytes -= memory_.bytes(); }

StatusOr<std::shared_ptr<Directory>> Directory::Load(Resources resources, const FamilyId& id) {
  HG_ASSIGN_OR_RETURN(StoredBlocks blocks, LoadBlocks(resources, id, nullptr));
  return std::make_shared<Directory>(resources, id, std::move(blocks));
}

StatusOr<std::shared_ptr<Directory>> Directory::LoadPast(const Directory& newer,
                                                         const History::Past& past) {
  const Resources resources = newer.resources_;
  HG_ASSIGN_OR_RETURN(StoredBlocks blocks, LoadBlocks(resources, newer.id_, past.snapshot.get()));
  absl::flat_hash_map<uint64_t, const std::shared_ptr<StoredBlock>*> surviving;
  for (const auto& block : newer.blocks_) surviving[block->number] = &block;
  for (auto& block : blocks) {
    const auto same = surviving.find(block->number);
    if (same != surviving.end() &&
        (*same->second)->outline.additions.count == block->outline.additions.count) {
      block = *same->second;
    }
  }
  auto directory = std::make_shared<Directory>(resources, newer.id_, std::move(blocks));
  uint64_t sequence = 0;
  const auto add = [&](std::string_view key, std::string_view value) -> Status {
    if (NumberOfKey(key) <= sequence) return OkStatus();
    sequence = NumberOfKey(key);
    HG_ASSIGN_OR_RETURN(DeltaPtr delta, DecodeDelta(resources.budget, sequence, value));
    if (delta->at >= past.end) return Cancelled("the rest are later still");
    if (!past.files.empty() && resources.budget.reserved() > resources.budget.limit()) {
      return ResourceExhausted("there is no memory to rebuild so old a snapshot; start again");
    }
    directory->Add(std::move(delta));
    return OkStatus();
  };
  const Status scanned =
      past.ScanDeltas(resources.database, RecordPrefix(newer.id_, Record::kDelta), add);
  if (!absl::IsCancelled(scanned)) HG_RETURN_IF_ERROR(scanned);
  directory->KeepReadable(past.snapshot);
  return directory;
}

bool Directory::Add(DeltaPtr delta) {
  const Change& change = delta->change;
  bool crowded = false;
  const std::lock_guard lock(mutex_);
  Piece piece{&change};
  for (size_t slot = 0; piece.erased_end + piece.inserted_end < change.size(); ++slot) {
    piece.erased_begin = piece.erased_end;
    piece.inserted_begin = piece.inserted_end;
    const auto slot_of = [&](const Entries& entries, size_t row) {
      return row < entries.size() ? slots_.SlotOf(entries[row], {slot, slots_.size()})
                                  : slots_.size();
    };
    slot = std::min(slot_of(change.erased, piece.erased_begin),
                    slot_of(change.inserted, piece.inserted_begin));
    piece.erased_end = slots_.EndOfSlot(change.erased, slot, piece.erased_begin);
    piece.inserted_end = slots_.EndOfSlot(change.inserted, slot, piece.inserted_begin);

    std::unique_ptr<SlotChanges>& changes = changes_[slot];
    if (!changes) changes = std::make_unique<SlotChanges>(resources_.budget);
    changes->sequences.push_back(delta->sequence);
    changes->pieces.push_back(piece);
    changes->entries += piece.size();
    crowded |= changes->pieces.size() >= kCrowdedPieces || changes->entries >= kCrowdedEntries;
  }
  if (delta->clears) clears_.push_back(delta->sequence);
  deltas_.push_back(std::move(delta));
  return crowded;
}

std::vector<DeltaPtr> Directory::deltas() const {
  const std::lock_guard lock(mutex_);
  return deltas_;
}

Cut Directory::CutAt(Timestamp at) const {
  const std::lock_guard lock(mutex_);
  if (deltas_.empty() || deltas_.back()->at <= at) return CutBefore(deltas_.size());
  return CutBefore(
      PartitionPoint(0, deltas_.size(), [&](size_t i) { return deltas_[i]->at <= at; }));
}

Cut Directory::CutThrough(uint64_t sequence) const {
  const std::lock_guard lock(mutex_);
  return CutBefore(PartitionPoint(0, deltas_.size(),
                                  [&](size_t i) { return deltas_[i]->sequence <= sequence; }));
}

Cut Directory::CutBefore(size_t delta_count) const {
  if (delta_count == 0) return {};
  const uint64_t last = deltas_[delta_count - 1]->sequence;
  const auto later_clear = std::ranges::upper_bound(clears_, last);
  return {later_clear == clears_.begin() ? 0 : *std::prev(later_clear), last};
}

std::vector<Piece> Directory::PiecesOf(size_t slot, Cut cut) const {
  const std::lock_guard lock(mutex_);
  const auto found = changes_.find(slot);
  if (found == changes_.end()) return {};
  const SlotChanges& changes = *found->second;
  return {changes.pieces.data() + changes.CountThrough(cut.cleared),
          changes.pieces.data() + changes.CountThrough(cut.last)};
}

StatusOr<std::shared_ptr<const Block>> Directory::Read(size_t slot, Cut cut) {
  if (cut.last == cut.cleared) return ReadBase(slot, cut);
  SlotChanges* changes = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = changes_.find(slot); found != changes_.end()) {
      changes = found->second.get();
      // Cuts that show the same pieces here become equal.
      const size_t count = changes->CountThrough(cut.last);
      cut.last = count == 0 ? 0 : changes->sequences[count - 1];
    }
  }
  if (changes == nullptr || cut.last <= cut.cleared) return ReadBase(slot, cut);
  return ReadPatched(slot, cut, *changes);
}

StatusOr<Layers> Directory::Peek(size_t slot, Cut cut) {
  std::shared_ptr<const Patched> patched;
  {
    const std::lock_guard lock(mutex_);
    const auto found = changes_.find(slot);
    if (found != changes_.end()) patched = found->second->patched.Get<Patched>();
  }
  Layers layers;
  if (patched && patched->cut.cleared == cut.cleared && patched->cut.last <= cut.last) {
    layers = {{patched, &patched->block}, PiecesOf(slot, {patched->cut.last, cut.last})};
  } else {
    HG_ASSIGN_OR_RETURN(layers.block, ReadBase(slot, cut));
    layers.pieces = PiecesOf(slot, cut);
  }
  size_t entries = layers.block->targets.size();
  for (const Piece& piece : layers.pieces) entries += piece.size();
  // Every peek searches every piece, and a merge copies every entry: the square root balances them.
  if (2 * layers.pieces.size() * layers.pieces.size() <= entries + kMergeOverhead) return layers;
  layers.pieces.clear();
  HG_ASSIGN_OR_RETURN(layers.block, Read(slot, cut));
  return layers;
}

StatusOr<std::shared_ptr<const Block>> Directory::ReadPatched(size_t slot, Cut cut,
                                                              SlotChanges& changes) {
  const std::lock_guard lock(changes.merging);
  std::shared_ptr<const Patched> patched = changes.patched.Get<Patched>();
  const bool newest = !patched || patched->cut.last <= cut.last;
  if (patched && (!newest || patched->cut.cleared != cut.cleared)) patched = nullptr;
  if (!patched || patched->cut.last != cut.last) {
    std::shared_ptr<const Block> base;
    if (!patched) {
      HG_ASSIGN_OR_RETURN(base, ReadBase(slot, cut));
    }
    const Entries entries =
        ApplyPieces(Flatten(patched ? patched->block : *base),
                    PiecesOf(slot, {patched ? patched->cut.last : cut.cleared, cut.last}));
    patched =
        std::make_shared<const Patched>(cut, patched ? patched->borrowed_bytes : base->bytes(),
                                        GroupByKey(entries, 0, entries.size()));
    if (newest) changes.patched.Put(patched, patched->block.bytes() + patched->borrowed_bytes);
  }
  return std::shared_ptr<const Block>(patched, &patched->block);
}

StatusOr<std::shared_ptr<const Block>> Directory::ReadBase(size_t slot, Cut cut) {
  if (blocks_.empty() || cut.cleared != 0) return Block::Empty();
  StoredBlock& stored = *blocks_[slot];
  std::shared_ptr<const Block> block = stored.cache.Get<Block>();
  (block ? counters::block_cache_hits : counters::block_cache_misses).Increment();
  if (!block) {
    HG_ASSIGN_OR_RETURN(block, Fetch(stored));
    stored.cache.Put(block, block->bytes());
  }
  return block;
}

StatusOr<Entries> Directory::BaseEntries(size_t slot, Cut cut) const {
  if (blocks_.empty() || cut.cleared != 0) return Entries();
  std::shared_ptr<const Block> block = blocks_[slot]->cache.Get<Block>();
  if (!block) {
    HG_ASSIGN_OR_RETURN(block, Fetch(*blocks_[slot]));
  }
  return Flatten(*block);
}

StatusOr<uint64_t> Directory::CountEntries(BlockRange slots, Cut cut) {
  const auto stored = [&](size_t begin, size_t end) {
    return blocks_.empty() || cut.cleared != 0 ? 0 : entries_before_[end] - entries_before_[begin];
  };
  std::vector<size_t> changed;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [slot, changes] : changes_) {
      if (slots.begin <= slot && slot < slots.end) changed.push_back(slot);
    }
  }
  uint64_t count = stored(slots.begin, slots.end);
  for (const size_t slot : changed) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> block, Read(slot, cut));
    count = count - stored(slot, slot + 1) + block->targets.size();
  }
  return count;
}

StatusOr<std::shared_ptr<const Block>> Directory::Fetch(const StoredBlock& stored) const {
  const std::string key = RecordKey(id_, Record::kBlock, stored.number);
  std::string value;
  const auto kept = [&] {
    const std::lock_guard lock(mutex_);
    return snapshot_;
  };
  // Once a fold has begun, the block may be gone, and an ingested one may have its number.
  const std::shared_ptr<const kv::Snapshot> before = kept();
  HG_ASSIGN_OR_RETURN(bool found, resources_.database.Get(key, value, before.get()));
  if (const std::shared_ptr<const kv::Snapshot> after = kept(); after != before) {
    HG_ASSIGN_OR_RETURN(found, resources_.database.Get(key, value, after.get()));
  }
  StatusOr<std::shared_ptr<const Block>> block =
      found ? DecodeBlock(value, stored.outline.additions.count) : DataLoss("missing");
  if (block.ok()) return block;
  return DataLoss("block {} of family {} of predicate {}: {}", stored.number,
                  static_cast<int>(id_.family), id_.predicate, Message(block.status()));
}

void Directory::KeepReadable(std::shared_ptr<const kv::Snapshot> snapshot) {
  const std::lock_guard lock(mutex_);
  snapshot_ = std::move(snapshot);
}

StatusOr<FamilyStatistics> Directory::Statistics() const {
  const Cut cut = CutThrough(std::numeric_limits<uint64_t>::max());
  StatisticsBuilder builder;
  for (size_t slot = 0; slot < blocks_.size() && cut.cleared == 0; ++slot) {
    HG_RETURN_IF_ERROR(builder.Add(blocks_[slot]->outline.summary));
    builder.AddUnknown(blocks_[slot]->outline.additions.entries);
  }
  std::string summary;
  for (const DeltaPtr& delta : deltas()) {
    if (delta->sequence < cut.cleared) continue;
    builder.Subtract(delta->change.erased.size());
    const Entries& inserted = delta->change.inserted;
    if (inserted.empty()) continue;
    summary.clear();
    EncodeSummary(GroupByKey(inserted, 0, inserted.size()), id_.family, summary);
    HG_RETURN_IF_ERROR(builder.Add(summary));
  }
  return std::move(builder).Finish();
}

}  // namespace hopgraph::storage
