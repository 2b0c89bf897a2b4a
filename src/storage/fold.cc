// A fold spans as many write batches as it needs. Each replaces or extends whole blocks, and a
// family's deltas go after them, oldest first. After a crash between two, deltas apply to blocks
// that already include them, which changes nothing: an entry ends up as the last delta that names
// it says.
#include "storage/fold.h"

#include <algorithm>
#include <string>

#include "base/bytes.h"
#include "storage/block_cutter.h"

namespace hopgraph::storage {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kBatchFamilies = 1024;
// Commits wait while a batch is written, which takes about a microsecond for each key.
constexpr size_t kBatchDeltas = 256;
constexpr uint64_t kMostAdditions = 64;

class Folder {
 public:
  Folder(Tablets& tablets, const StoreOptions& options, const Backlog& backlog, bool large)
      : tablets_(tablets),
        resources_(tablets.resources()),
        options_(options),
        backlog_(backlog),
        large_(large),
        snapshot_(resources_.database.TakeSnapshot()),
        memory_(resources_.budget) {}

  Status Run() {
    tablets_.history().Add({backlog_.through, backlog_.sequence, backlog_.bytes}, snapshot_);
    PutVarint(value_, backlog_.through);
    batch_.Put(FoldedKey(), value_);
    for (const FamilyId& id : backlog_.families) {
      HG_RETURN_IF_ERROR(FoldFamily(id));
      HG_RETURN_IF_ERROR(FlushIfFull());
    }
    return Flush();
  }

 private:
  struct Folded {
    Tablet* tablet;
    Family family;
    Tablet::Version version;
  };

  Status FoldFamily(const FamilyId& id) {
    Tablet& tablet = *tablets_.Find(id.space, id.predicate);
    HG_ASSIGN_OR_RETURN(Tablet::Version version, tablet.Current(id.family));
    const std::shared_ptr<Directory> old = version.directory;
    old->KeepReadable(snapshot_);
    if (!version.listed) batch_.Put(ListingKey(id), "");
    HG_ASSIGN_OR_RETURN(StoredBlocks blocks, FoldSlots(id, *old, version.next_block));
    for (const DeltaPtr& delta : old->deltas()) {
      if (delta->sequence > backlog_.sequence) break;
      batch_.Delete(RecordKey(id, Record::kDelta, delta->sequence));
      if (++deleted_deltas_ % kBatchDeltas == 0) HG_RETURN_IF_ERROR(Flush());
    }
    version.listed = !blocks.empty();
    if (!version.listed) batch_.Delete(ListingKey(id));
    version.directory = std::make_shared<Directory>(resources_, id, std::move(blocks));
    folded_.push_back({&tablet, id.family, std::move(version)});
    if (!large_) tablets_.history().KeepWarm(old);
    return OkStatus();
  }

  StatusOr<StoredBlocks> FoldSlots(const FamilyId& id, const Directory& old, uint64_t& next_block) {
    StoredBlocks blocks;
    const auto store = [&](std::string_view encoded, Outline outline) {
      const uint64_t number = next_block++;
      batch_.Put(RecordKey(id, Record::kBlock, number), encoded);
      blocks.push_back(PutOutline(id, number, std::move(outline)));
      return OkStatus();
    };
    const Cut cut = old.CutThrough(backlog_.sequence);
    Entries run;  // Of the slots since the last that was kept or written.
    Bound bound;
    for (size_t slot = 0; slot < old.slots().size(); ++slot) {
      const std::vector<Piece> pieces = old.PiecesOf(slot, cut);
      if (pieces.empty() && run.empty() && cut.cleared == 0 && !old.blocks().empty()) {
        blocks.push_back(old.blocks()[slot]);
        continue;
      }
      if (large_ && run.empty() && cut.cleared == 0 && !old.blocks().empty()) {
        if (std::shared_ptr<StoredBlock> extended = Extend(id, *old.blocks()[slot], pieces)) {
          blocks.push_back(std::move(extended));
          HG_RETURN_IF_ERROR(FlushIfFull());
          continue;
        }
      }
      if (!old.blocks().empty()) {
        batch_.Delete(RecordKey(id, Record::kBlock, old.blocks()[slot]->number));
        batch_.Delete(RecordKey(id, Record::kOutline, old.blocks()[slot]->number));
      }
      if (run.empty()) bound = slot == 0 ? Bound() : old.blocks()[slot]->outline.bound;
      HG_ASSIGN_OR_RETURN(Entries base, old.BaseEntries(slot, cut));
      const size_t size_before = base.size();
      Entries entries = ApplyPieces(std::move(base), pieces);
      const bool shrank = entries.size() < size_before || cut.cleared != 0;
      if (run.empty()) {
        run = std::move(entries);
      } else {
        run.AppendRange(entries, 0, entries.size());
        run.RetainOwnersOf(entries);
      }
      // What is left of a block joins the next one.
      if (shrank && slot + 1 < old.slots().size() && IsUnderfull(run, options_)) continue;
      memory_.ForceResize(run.bytes());
      HG_RETURN_IF_ERROR(CutBlocks(run, id.family, options_, false, bound, store).status());
      run = {};
      HG_RETURN_IF_ERROR(FlushIfFull());
    }
    return blocks;
  }

  // Appends the pieces to the block without reading it. Returns null if they erase something, or
  // if it has grown enough to be rewritten. As that takes doubling, a load that scatters over all
  // blocks still rewrites each entry only a few times.
  std::shared_ptr<StoredBlock> Extend(const FamilyId& id, const StoredBlock& block,
                                      std::span<const Piece> pieces) {
    // An addition may repeat an entry, and this family is counted by its outlines.
    if (id.family == Family::kByTime) return nullptr;
    Additions additions = block.outline.additions;
    for (const Piece& piece : pieces) {
      if (piece.erased_begin != piece.erased_end) return nullptr;
      additions.entries += piece.size();
    }
    if (++additions.count > kMostAdditions || additions.entries > block.outline.entries) {
      return nullptr;
    }
    value_.clear();
    EncodeEntries(ApplyPieces({}, pieces), value_);
    additions.bytes += value_.size();
    if (additions.bytes > options_.block_text_bytes) return nullptr;
    batch_.Append(RecordKey(id, Record::kBlock, block.number), value_);
    Outline outline = block.outline;
    outline.additions = additions;
    return PutOutline(id, block.number, std::move(outline));
  }

  std::shared_ptr<StoredBlock> PutOutline(const FamilyId& id, uint64_t number, Outline outline) {
    value_.clear();
    EncodeOutline(outline, value_);
    batch_.Put(RecordKey(id, Record::kOutline, number), value_);
    return std::make_shared<StoredBlock>(resources_.budget, number, std::move(outline));
  }

  Status FlushIfFull() {
    return batch_.bytes() >= kBatchBytes || folded_.size() >= kBatchFamilies ? Flush() : OkStatus();
  }

  Status Flush() {
    HG_RETURN_IF_ERROR(resources_.database.Write(batch_));
    batch_ = kv::Batch();
    for (Folded& folded : folded_) {
      folded.tablet->Install(folded.family, std::move(folded.version), backlog_.sequence);
    }
    folded_.clear();
    return OkStatus();
  }

  Tablets& tablets_;
  const Resources resources_;
  const StoreOptions& options_;
  const Backlog& backlog_;
  const bool large_;
  const std::shared_ptr<const kv::Snapshot> snapshot_;

  Reservation memory_;
  kv::Batch batch_;
  size_t deleted_deltas_ = 0;
  std::vector<Folded> folded_;  // To be installed once batch_ is written.
  std::string value_;
};

}  // namespace

Status FoldBacklog(Tablets& tablets, const StoreOptions& options, const Backlog& backlog,
                   bool large) {
  return Folder(tablets, options, backlog, large).Run();
}

}  // namespace hopgraph::storage
