#pragma once

#include <cstdint>
#include <set>

#include "base/ids.h"
#include "base/status.h"
#include "storage/keys.h"
#include "storage/store.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// The deltas that no fold has taken yet.
struct Backlog {
  std::set<FamilyId> families;
  uint64_t sequence = 0;  // Of the newest.
  Timestamp through = 0;  // Likewise.
  size_t bytes = 0;
  bool crowded = false;  // See Directory::Add.
};

// Rewrites the blocks that the backlog touches and deletes its deltas, while reads and writes go
// on. One fold may run at a time, and none after one has failed.
//
// If it is `large`, more such folds are likely to follow, so it appends a few insertions to a block
// instead of rewriting it. Otherwise the directories that it replaces go to History::KeepWarm, for
// the queries that began just before it.
Status FoldBacklog(Tablets& tablets, const StoreOptions& options, const Backlog& backlog,
                   bool large);

}  // namespace hopgraph::storage
