#include "storage/index_keeper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/bisect.h"
#include "storage/write_resolver.h"

namespace hopgraph::storage {
namespace {

// A chunk ends at this many values or tokens, or sooner under a small budget. Commits wait while
// one is encoded and written, which takes a few milliseconds.
constexpr size_t kMostChunkEntries = 64 << 10;
constexpr size_t kFewestChunkEntries = 16;
constexpr size_t kChunkBudgetShare = 64;
constexpr size_t kChunkBytesPerEntry = 96;  // With its text, and while it is sorted.
constexpr std::chrono::seconds kRetryAfter(10);

}  // namespace

void IndexKeeper::Start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

Status IndexKeeper::SetIndexes(Namespace space, NodeId predicate,
                               std::span<const Tokenizer> tokenizers) {
  Tablet* tablet = tablets_.Find(space, predicate);
  for (const Tokenizer tokenizer : kFamilyTokenizers) {
    const FamilyId id{space, predicate, TokenFamily(tokenizer)};
    const bool wanted = std::ranges::count(tokenizers, tokenizer) > 0;
    if (wanted == tablets_.indexes().Find(id).has_value()) continue;
    if (!wanted) {
      tablets_.indexes().Erase(id);
      writer_.StageKey(IndexStateKey(id), std::nullopt);
      if (tablet != nullptr) HG_RETURN_IF_ERROR(writer_.StageClear(*tablet, id.family));
    } else if (tablet == nullptr || !tablet->MayHaveEntries(Family::kForward)) {
      MarkComplete(id, {});
    } else {
      Save(id, {.since = writer_.newest()});
      changed_.notify_all();
    }
  }
  return OkStatus();
}

void IndexKeeper::NoteClears(Namespace space, const WriteSet& writes) {
  for (const FamilyId& id : tablets_.indexes().Incomplete()) {
    if (id.space == space && writes.ClearsDefaultGraphOf(id.predicate)) MarkComplete(id, {});
  }
}

void IndexKeeper::NoteChange(const FamilyId& id, const Change& change) {
  if (id == reading_) erased_.AppendCopies(change.erased);
}

void IndexKeeper::CloseGroup() {
  group_open_ = false;
  if (std::exchange(chunk_staged_, false)) changed_.notify_all();
}

void IndexKeeper::Save(const FamilyId& id, const IndexState& state) {
  tablets_.indexes().Put(id, state);
  writer_.StageKey(IndexStateKey(id), EncodeIndexState(state));
}

void IndexKeeper::MarkComplete(const FamilyId& id, IndexState state) {
  state.complete = true;
  state.since = writer_.newest();
  Save(id, state);
}

void IndexKeeper::Run(const std::stop_token& stop) {
  std::unique_lock lock(writing_);
  std::vector<FamilyId> waiting;
  const auto has_work = [&] { return !(waiting = tablets_.indexes().Incomplete()).empty(); };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    lock.unlock();
    bool failed = false;
    for (const FamilyId& id : waiting) {
      const Status status = Build(id, stop);
      if (status.ok()) continue;
      failed = true;
      spdlog::error("cannot build the {} index of predicate {}: {}", NameOf(TokenizerOf(id.family)),
                    id.predicate, Message(status));
    }
    lock.lock();
    if (failed) changed_.wait_for(lock, stop, kRetryAfter, [] { return false; });
  }
}

Status IndexKeeper::Build(const FamilyId& id, const std::stop_token& stop) {
  const std::optional<IndexState> state = tablets_.indexes().Find(id);
  if (!state || state->complete) return OkStatus();
  const auto still_wanted = [&] {
    const std::optional<IndexState> now = tablets_.indexes().Find(id);
    return now && now->generation == state->generation && !now->complete;
  };
  const auto newest = [&](Family family) {
    return tablets_.StateAt({id.space, id.predicate, family}, writer_.newest());
  };
  Bound from{OwnedTerm(Term::Node(state->next_subject)), {}, {}};
  for (size_t chunks = 0; !stop.stop_requested(); ++chunks) {
    // Until it is folded, a family has one slot, which a search must merge whole. The scheduler may
    // be resting from a long fold, for as long as the whole build takes.
    if (chunks == 1) HG_RETURN_IF_ERROR(scheduler_.FoldNow());
    HG_RETURN_IF_ERROR(scheduler_.WaitForSpareRoom());
    std::unique_lock lock(writing_);
    if (!still_wanted()) break;
    HG_ASSIGN_OR_RETURN(const FamilyState values, newest(Family::kForward));
    HG_ASSIGN_OR_RETURN(const FamilyState facets, newest(Family::kFacets));
    reading_ = id;
    lock.unlock();

    StatusOr<Chunk> chunk = ReadChunk(values, facets, TokenizerOf(id.family), from.get());

    lock.lock();
    reading_.reset();
    const Entries erased = SortDistinct(std::exchange(erased_, {}));
    HG_RETURN_IF_ERROR(chunk.status());
    if (!still_wanted()) break;
    chunk->entries = Patch(std::move(chunk->entries), erased, {});
    HG_RETURN_IF_ERROR(WriteChunk(id, *state, *chunk, lock, stop));
    if (!chunk->next) break;
    from = *std::move(chunk->next);
  }
  return OkStatus();
}

StatusOr<IndexKeeper::Chunk> IndexKeeper::ReadChunk(const FamilyState& values,
                                                    const FamilyState& facets, Tokenizer tokenizer,
                                                    const Entry& from) const {
  MemoryBudget& budget = tablets_.resources().budget;
  const size_t limit = std::clamp(budget.limit() / kChunkBudgetShare / kChunkBytesPerEntry,
                                  kFewestChunkEntries, kMostChunkEntries);
  Reservation memory(budget);
  memory.ForceResize(limit * kChunkBytesPerEntry);
  Chunk chunk;
  size_t visited = 0;
  const SlotIndex& slots = values.directory->slots();
  for (size_t slot = slots.SlotOf(from, {0, slots.size()}); slot < slots.size() && !chunk.next;
       ++slot) {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> block,
                        values.directory->Read(slot, values.cut));
    const Column& subjects = block->keys;
    size_t list =
        PartitionPoint(0, subjects.size(), [&](size_t i) { return subjects[i] < from.key; });
    size_t row = block->offsets[list];
    if (list < subjects.size() && subjects[list] == from.key) {
      row = PartitionPoint(row, block->offsets[list + 1],
                           [&](size_t i) { return block->targets[i] < from.target; });
    }
    for (; row < block->targets.size(); ++row) {
      if (row == block->offsets[list + 1]) ++list;
      if (std::max(visited++, chunk.entries.size()) >= limit) {
        chunk.next = {OwnedTerm(subjects[list]), OwnedTerm(block->targets[row]), {}};
        const double within = static_cast<double>(row) / static_cast<double>(block->targets.size());
        chunk.fraction = (static_cast<double>(slot) + within) / static_cast<double>(slots.size());
        break;
      }
      if (tokenizer != Tokenizer::kTime) {
        AppendTokenEntries(tokenizer, subjects[list], block->targets[row], chunk.entries);
      } else if (block->targets.kind(row) == Kind::kNode) {
        chunk.entries.Append({subjects[list], block->targets[row], {}});
      }
    }
  }
  if (tokenizer == Tokenizer::kTime) {
    HG_ASSIGN_OR_RETURN(chunk.entries, TimeEntriesOf(chunk.entries, facets));
  }
  chunk.entries = SortDistinct(std::move(chunk.entries));
  return chunk;
}

Status IndexKeeper::WriteChunk(const FamilyId& id, IndexState state, Chunk& chunk,
                               std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
  HG_RETURN_IF_ERROR(writer_.StageChange(id, {.inserted = std::move(chunk.entries)}));
  if (chunk.next) {
    state.next_subject = chunk.next->key.get().payload;
    state.fraction = chunk.fraction;
    Save(id, state);
  } else {
    MarkComplete(id, state);
  }
  if (!group_open_) {
    kv::Batch batch;
    return writer_.Write(batch);
  }
  chunk_staged_ = true;
  changed_.wait(lock, stop, [&] { return !chunk_staged_; });
  return OkStatus();
}

}  // namespace hopgraph::storage
