#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <utility>

#include "base/ids.h"
#include "storage/directory.h"
#include "storage/family_state.h"
#include "storage/history.h"
#include "storage/index_states.h"
#include "storage/tablet.h"

namespace hopgraph::storage {

// Every tablet that has had statements since the store opened. None is ever removed, so references
// to them stay valid. Thread-safe.
class Tablets {
 public:
  // Snapshots before `folded_through` were lost when the store last closed.
  Tablets(kv::Database& database, MemoryBudget& budget, Timestamp folded_through)
      : resources_{database, budget, directory_bytes_},
        first_folded_(folded_through),
        history_(database, folded_through),
        empty_(std::make_shared<Directory>(resources_, FamilyId(), StoredBlocks())) {}

  Resources resources() const { return resources_; }
  History& history() { return history_; }
  IndexStates& indexes() { return indexes_; }
  const IndexStates& indexes() const { return indexes_; }

  Tablet* Find(Namespace space, NodeId predicate);
  Tablet& FindOrAdd(Namespace space, NodeId predicate);
  // Ascending by predicate. `visit` must not add a tablet.
  void ForEach(Namespace space, absl::FunctionRef<void(NodeId predicate, Tablet&)> visit);

  // Fails with FailedPrecondition if tablets that existed at `at` may be unknown.
  Status CheckKnownAt(Timestamp at) const;
  // The directory that can answer at `at`. Never null.
  StatusOr<std::shared_ptr<Directory>> DirectoryAt(const FamilyId& id, Timestamp at);
  StatusOr<FamilyState> StateAt(const FamilyId& id, Timestamp at);
  const std::shared_ptr<Directory>& empty_directory() const { return empty_; }

  // Closes idle tablets if the open ones take too much of the budget.
  void Trim();

 private:
  std::atomic<size_t> directory_bytes_ = 0;
  const Resources resources_;
  const Timestamp first_folded_;
  History history_;
  IndexStates indexes_;
  const std::shared_ptr<Directory> empty_;

  std::shared_mutex mutex_;
  std::map<std::pair<Namespace, NodeId>, Tablet> tablets_;
};

}  // namespace hopgraph::storage
