#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <shared_mutex>
#include <string_view>
#include <utility>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/request_context.h"
#include "base/sort.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

// Names by id. A shelf, the unit of eviction, is an array of pointers to the texts of a run of ids,
// so a hit is one load and copies no characters. Thread-safe.
class NameCache {
 public:
  using Sink = absl::FunctionRef<void(NodeId id, std::string_view name)>;
  // Passes the names of `nodes`, which ascend strictly, to `add` in that order. It may skip ids
  // that have no name, and pass others on the way.
  using Fetch = absl::FunctionRef<Status(const Column& nodes, Sink add)>;

  explicit NameCache(MemoryBudget& budget) : budget_(budget) {}

  // Replaces each kNode with a kName, calling `fetch` at most once. Fails with NotFound for an id
  // that has no name.
  StatusOr<Column> Resolve(const RequestContext& context, const Column& terms, Fetch fetch);

 private:
  struct Shelf;
  class Filler;
  using ShelfKey = std::pair<Namespace, uint64_t>;

  // Sets texts[row] for each kNode row that is cached, and makes `result` retain it. Returns the
  // other kNode rows, each with its id as `high`.
  Buffer<WideKey> FindCached(Namespace space, const Column& terms, uint64_t* texts, Column& result);
  CacheCell& CellOf(ShelfKey key);

  MemoryBudget& budget_;
  std::shared_mutex mutex_;  // Guards cells_. Taken before any cell's mutex.
  absl::node_hash_map<ShelfKey, CacheCell> cells_;
};

}  // namespace hopgraph
