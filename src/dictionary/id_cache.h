#pragma once

#include <absl/functional/function_ref.h>

#include <deque>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

// Ids by name, in hash tables that are evicted one at a time. Thread-safe.
class IdCache {
 public:
  // Replaces those of `names`, which are distinct, that have an id.
  using Fetch = absl::FunctionRef<StatusOr<Column>(const Column& names)>;

  explicit IdCache(MemoryBudget& budget);

  // Does what Names::ToIds does, calling `fetch` at most once.
  StatusOr<Column> Resolve(Namespace space, const Column& terms, NodeId id_limit, Fetch fetch);

 private:
  struct Shard;

  CacheCell& CellOf(Term name) { return cells_[name.text().hash() % kShards]; }
  // Returns 0 if the name is not cached.
  NodeId Find(Namespace space, Term name);
  void Add(Namespace space, Term name, NodeId id);

  static constexpr size_t kShards = 256;
  std::deque<CacheCell> cells_;
};

}  // namespace hopgraph
