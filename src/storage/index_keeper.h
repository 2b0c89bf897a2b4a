#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "storage/delta_writer.h"
#include "storage/outline.h"

namespace hopgraph::storage {

// Creates and drops token indexes, and fills new ones on a thread of its own.
//
// Commits keep an index up from its creation on. The build reads a chunk of the newest values,
// tokenizes it without holding any lock, leaves out the entries that commits have erased meanwhile,
// and adds the rest as an ordinary delta, which is written atomically with its progress.
//
// `writing` guards the writer and all of this. It must be held for every call but the destructor's.
class IndexKeeper {
 public:
  IndexKeeper(Tablets& tablets, FoldScheduler& scheduler, DeltaWriter& writer, std::mutex& writing)
      : tablets_(tablets), scheduler_(scheduler), writer_(writer), writing_(writing) {}

  // Begins to build, once the store has recovered.
  void Start();

  Status SetIndexes(Namespace space, NodeId predicate, std::span<const Tokenizer> tokenizers);
  // To be told of every commit that clears graphs, and of every change to a token family.
  void NoteClears(Namespace space, const WriteSet& writes);
  void NoteChange(const FamilyId& id, const Change& change);
  // From the first of these to the second, what is staged belongs with a batch of the caller's.
  void OpenGroup() { group_open_ = true; }
  void CloseGroup();

 private:
  struct Chunk {
    Entries entries;
    std::optional<Bound> next;  // The first value that is left to do.
    double fraction = 0;
  };

  void Run(const std::stop_token& stop);
  Status Build(const FamilyId& id, const std::stop_token& stop);
  StatusOr<Chunk> ReadChunk(const FamilyState& values, const FamilyState& facets,
                            Tokenizer tokenizer, const Entry& from) const;
  Status WriteChunk(const FamilyId& id, IndexState state, Chunk& chunk,
                    std::unique_lock<std::mutex>& lock, const std::stop_token& stop);
  void Save(const FamilyId& id, const IndexState& state);
  void MarkComplete(const FamilyId& id, IndexState state);

  Tablets& tablets_;
  FoldScheduler& scheduler_;
  DeltaWriter& writer_;
  std::mutex& writing_;

  std::condition_variable_any changed_;
  bool group_open_ = false;
  bool chunk_staged_ = false;        // In the open group.
  std::optional<FamilyId> reading_;  // The index of the chunk that is being read.
  Entries erased_;                   // From that index since the chunk's snapshot, in any order.
  std::jthread thread_;              // Last, so that it stops first.
};

}  // namespace hopgraph::storage
