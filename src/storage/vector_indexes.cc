#include "storage/vector_indexes.h"

#include <absl/synchronization/mutex.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>

#include "base/unique.h"
#include "index/vector_graph.h"
#include "storage/family_reader.h"
#include "storage/tablets.h"

namespace hopgraph::storage {
namespace {

// How many subjects a journal keeps for the sake of snapshots that are older than the graph.
constexpr size_t kJournalSubjects = size_t{1} << 16;
constexpr std::chrono::minutes kPauseAfterFailedBuild(5);

void AppendWrittenSubjects(const TabletWrites& writes, Buffer<NodeId>& subjects) {
  for (const Column* column :
       {&writes.cleared.subjects, &writes.erased.subjects, &writes.inserted.subjects}) {
    for (const NodeId subject : column->payloads()) subjects.push_back(subject);
  }
}

using AddValue = absl::FunctionRef<Status(NodeId subject, Term value)>;

// Visits the values of the subjects in [low, high].
Status ForEachValueBetween(ListReader& reader, NodeId low, NodeId high, AddValue add) {
  const BlockRange blocks = reader.BlocksBetween(Term::Node(low), Term::Node(high));
  for (size_t index = blocks.begin; index < blocks.end; ++index) {
    HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
    const std::span<const NodeId> keys = block->keys.payloads();
    for (size_t list = std::ranges::lower_bound(keys, low) - keys.begin();
         list < keys.size() && keys[list] <= high; ++list) {
      for (uint32_t entry = block->offsets[list]; entry < block->offsets[list + 1]; ++entry) {
        HG_RETURN_IF_ERROR(add(keys[list], block->targets[entry]));
      }
    }
  }
  return OkStatus();
}

}  // namespace

struct VectorIndexes::Index {
  struct Entry {
    uint64_t number;  // Of its call of Note.
    Timestamp at;
    Buffer<NodeId> subjects;
  };

  bool HasWork(uint64_t published) const {
    if (failed_at) return false;
    if (!built) return published >= applied;
    const auto next = std::ranges::upper_bound(journal, applied, {}, &Entry::number);
    return next != journal.end() && next->number <= published;
  }

  // Appends the subjects whose values at `at` the graph may not have.
  void AppendUnsure(Timestamp at, Buffer<NodeId>& subjects) const {
    for (auto entry = journal.rbegin();
         entry != journal.rend() && (entry->number > applied || entry->at > at); ++entry) {
      for (const NodeId subject : entry->subjects) subjects.push_back(subject);
    }
  }

  void ResizeJournal(size_t subjects) {
    journal_subjects = subjects;
    journal_memory.ForceResize(subjects * sizeof(NodeId) + journal.size() * sizeof(Entry));
  }

  void TrimJournal() {
    while (journal_subjects > kJournalSubjects && journal.front().number <= applied) {
      const size_t rest = journal_subjects - journal.front().subjects.size();
      oldest = journal.front().at;
      journal.pop_front();
      ResizeJournal(rest);
    }
  }

  const Key key;
  const GraphOptions options;

  // Under the mutex of the VectorIndexes.
  uint64_t applied;  // The graph has the entries through this number.
  Timestamp oldest;  // The journal has every commit after this.
  Reservation journal_memory;
  std::deque<Entry> journal;
  size_t journal_subjects = 0;
  bool built = false;
  std::optional<std::chrono::steady_clock::time_point> failed_at;

  std::atomic<bool> dropped = false;
  absl::Mutex graph_mutex;
  std::unique_ptr<VectorGraph> graph;  // Only the builder changes it.
};

void VectorIndexes::Note(Namespace space, Timestamp at, const WriteSet& writes) {
  const std::lock_guard lock(mutex_);
  ++noted_;
  noted_at_ = at;
  std::erase_if(indexes_, [&](const auto& entry) {
    Index& index = *entry.second;
    if (index.key.first != space) return false;
    if (writes.ClearsDefaultGraphOf(index.key.second)) return index.dropped = true;
    const auto tablet = writes.tablets.find(index.key.second);
    if (tablet == writes.tablets.end() || index.failed_at) return false;
    Buffer<NodeId> subjects;
    AppendWrittenSubjects(tablet->second, subjects);
    if (subjects.empty()) return false;
    index.journal.push_back({noted_, at, std::move(subjects)});
    index.ResizeJournal(index.journal_subjects + index.journal.back().subjects.size());
    return false;
  });
}

void VectorIndexes::Publish(Timestamp newest) {
  const std::lock_guard lock(mutex_);
  published_ = noted_;
  published_at_ = newest;
  if (std::ranges::any_of(indexes_,
                          [&](auto& entry) { return entry.second->HasWork(published_); })) {
    changed_.notify_one();
  }
}

void VectorIndexes::Drop(Namespace space, NodeId predicate) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = indexes_.extract({space, predicate})) entry.mapped()->dropped = true;
}

std::optional<Buffer<NodeId>> VectorIndexes::FindNearest(Namespace space, NodeId predicate,
                                                         Timestamp at, const PendingWrites* pending,
                                                         const NearestQuery& query) {
  if (pending != nullptr && pending->clears.ClearsDefaultGraphOf(predicate)) return std::nullopt;
  const std::shared_ptr<Index> index = FindOrStart({space, predicate}, query.options);
  if (!index) return std::nullopt;

  // While this is held the graph stands still, so it differs only where the journal says.
  const absl::ReaderMutexLock graph_lock(&index->graph_mutex);
  Buffer<NodeId> unsure;
  {
    const std::lock_guard lock(mutex_);
    if (!index->built || index->dropped || index->failed_at || at < index->oldest) {
      return std::nullopt;
    }
    index->AppendUnsure(at, unsure);
  }
  if (pending != nullptr && pending->tablets.contains(predicate)) {
    for (const auto& layer : pending->tablets.at(predicate)) {
      AppendWrittenSubjects(layer->tablet(), unsure);
    }
  }
  SortUnique(unsure);
  Buffer<NodeId> subjects;
  if (!index->graph->FindNearest(query, unsure, subjects)) return std::nullopt;
  for (const NodeId subject : unsure) subjects.push_back(subject);
  SortUnique(subjects);
  return subjects;
}

std::shared_ptr<VectorIndexes::Index> VectorIndexes::FindOrStart(Key key,
                                                                 const GraphOptions& options) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Index>& index = indexes_[key];
  if (index) {
    const bool retry = index->failed_at && std::chrono::steady_clock::now() >
                                               *index->failed_at + kPauseAfterFailedBuild;
    if (!retry && index->options.metric == options.metric &&
        index->options.build_width == options.build_width) {
      return index;
    }
    index->dropped = true;
  }
  index.reset(new Index{key, options, noted_, std::max(noted_at_, published_at_),
                        Reservation(tablets_.resources().budget)});
  if (!builder_.joinable())
    builder_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  changed_.notify_one();
  return nullptr;
}

void VectorIndexes::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::vector<std::shared_ptr<Index>> due;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop, [&] {
        for (const auto& [key, index] : indexes_) {
          if (index->HasWork(published_)) due.push_back(index);
        }
        return !due.empty();
      });
    }
    for (const std::shared_ptr<Index>& index : due) {
      const Status status = Advance(*index, stop);
      if (status.ok() || absl::IsCancelled(status)) continue;
      spdlog::warn("vector search of predicate {} falls back to scanning: {}", index->key.second,
                   Message(status));
      const absl::WriterMutexLock graph_lock(&index->graph_mutex);
      index->graph.reset();
      const std::lock_guard lock(mutex_);
      index->failed_at = std::chrono::steady_clock::now();
      index->journal.clear();
      index->ResizeJournal(0);
    }
  }
}

Status VectorIndexes::Advance(Index& index, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const uint64_t through = published_;
  const Timestamp at = published_at_;
  Buffer<NodeId> changed;
  index.AppendUnsure(noted_at_, changed);
  lock.unlock();
  SortUnique(changed);

  MemoryBudget& budget = tablets_.resources().budget;
  HG_ASSIGN_OR_RETURN(FamilyState values,
                      tablets_.StateAt({index.key.first, index.key.second, Family::kForward}, at));
  const std::unique_ptr<ListReader> reader =
      MakeFamilyReader(std::make_shared<FamilyView>(budget, Family::kForward, std::move(values)));
  const auto add_to = [&](VectorGraph& graph) {
    return [&](NodeId subject, Term value) {
      if (stop.stop_requested() || index.dropped) return Cancelled("the graph is not wanted");
      return graph.Add(subject, value);
    };
  };

  if (!index.graph || index.graph->mostly_removed()) {
    auto fresh = std::make_unique<VectorGraph>(index.options, budget);
    HG_RETURN_IF_ERROR(ForEachValueBetween(*reader, 0, UINT64_MAX, add_to(*fresh)));
    const absl::WriterMutexLock graph_lock(&index.graph_mutex);
    index.graph.swap(fresh);
  } else {
    for (const NodeId subject : changed) {
      const absl::WriterMutexLock graph_lock(&index.graph_mutex);
      index.graph->Remove(subject);
      HG_RETURN_IF_ERROR(ForEachValueBetween(*reader, subject, subject, add_to(*index.graph)));
    }
  }
  lock.lock();
  index.built = true;
  index.applied = through;
  index.TrimJournal();
  return OkStatus();
}

}  // namespace hopgraph::storage
