#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/pending_writes.h"
#include "catalog/statistics.h"
#include "catalog/subject_range.h"
#include "catalog/write_set.h"
#include "kv/database.h"
#include "storage/list_reader.h"

namespace hopgraph {

struct StoreOptions {
  // How long the state before a fold stays quick to read. It then takes less space instead.
  std::chrono::milliseconds thin_after = std::chrono::seconds(10);
  // A block is split once it has more entries or more bytes of text than this.
  size_t block_entries = 4096;
  size_t block_text_bytes = 64 << 10;
};

struct IndexBuild {
  Namespace space = kDefaultNamespace;
  NodeId predicate = 0;
  Tokenizer tokenizer = Tokenizer::kTerm;
  double fraction = 0;  // Of the values, from 0 to 1.
  bool complete = false;
};

// What a builder from StreamTablets made.
struct BuiltTable {
  std::filesystem::path file;
  std::string summary;
};

// The subjects that a view shows of each predicate. Thread-safe.
using ViewScope = std::function<SubjectRanges(NodeId predicate)>;

// How much a range of subjects holds. An estimate that may lag by a fold.
struct PieceSize {
  uint64_t statements = 0;
  NodeId middle = 0;  // Where the second half starts; 0 if there are no two subjects to part.
};

// The versioned tablets of one storage process. Reads are thread-safe; one thread writes.
class Store {
 public:
  static StatusOr<std::unique_ptr<Store>> Open(kv::Database& database, MemoryBudget& budget,
                                               const StoreOptions& options = {});
  virtual ~Store() = default;

  // Every commit through `at` must have been applied. `pending`, if given, is laid over them.
  // Without a `scope`, the view shows every subject.
  virtual std::unique_ptr<StoreView> View(Namespace space, Timestamp at,
                                          std::shared_ptr<const PendingWrites> pending = nullptr,
                                          ViewScope scope = nullptr) = 0;

  // Reads a few blocks at most.
  virtual StatusOr<PieceSize> Measure(Namespace space, Timestamp at, NodeId predicate,
                                      SubjectRange subjects) = 0;

  // Cheap enough to call for each pattern of each query. Never null.
  virtual StatusOr<std::shared_ptr<const TabletStatistics>> Statistics(Namespace space,
                                                                       NodeId predicate) = 0;

  // True only if the tablet has nothing in its newest state. It may take a fold to become so.
  virtual bool IsEmpty(Namespace space, NodeId predicate) = 0;

  // Adds a commit's deltas, in every family, to the next Write. Timestamps never descend. A commit
  // may come in parts that share a timestamp, over several Writes; after a crash between those, the
  // same parts may come again.
  virtual Status Apply(Namespace space, Timestamp at, const WriteSet& writes) = 0;
  // Like Apply, and empties every family of the tablet without reading it.
  virtual Status Clear(Namespace space, Timestamp at, NodeId predicate) = 0;

  // Fills empty tablets from `at` on, as a part of the commit there, and moves the files in. Writes
  // and syncs what was applied before. After a crash, copies of the same files may come again. It
  // adds nothing to token indexes.
  virtual Status Ingest(Namespace space, Timestamp at, std::span<const BuiltTable> tables) = 0;
  // Adds to the next Write the full set of token indexes that the tablet has from `at` on. A new
  // one is kept up by commits at once and filled in the background (at once complete if the tablet
  // is empty); one that is gone is dropped. Tokenizers without a family are ignored. Durable, and
  // harmless to repeat, as a bulk-loaded store needs: it starts with no index.
  virtual Status SetIndexes(Namespace space, Timestamp at, NodeId predicate,
                            std::span<const Tokenizer> tokenizers) = 0;
  // Every token index of this store, complete or not. Thread-safe.
  virtual std::vector<IndexBuild> IndexBuilds() const = 0;
  // Writes what was applied since the last call, atomically with the caller's own `batch`, and
  // makes it readable. Waits first if folding has fallen behind.
  virtual Status Write(kv::Batch& batch) = 0;

  // Refuses new views before `horizon`, and frees what only those need. Views that exist keep the
  // families that they have opened. Thread-safe, and not durable.
  virtual void Expire(Timestamp horizon) = 0;

  // Folds every delta into blocks now, as the background thread does by itself.
  virtual Status Fold() = 0;
};

}  // namespace hopgraph
