#pragma once

#include <memory>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "kv/database.h"
#include "term/names.h"

namespace hopgraph {

// The stored names of nodes: append-only, and outside MVCC. Reads are thread-safe, also while one
// thread binds.
class Dictionary : public Names {
 public:
  static StatusOr<std::unique_ptr<Dictionary>> Open(kv::Database& database, MemoryBudget& budget);

  // Adds to `batch` the bindings of `names`, distinct kName terms that have no id yet, to `first`,
  // `first` + 1 and so on. None of these ids may be stored yet. The bindings can be
  // read once the batch is written; one batch may take several calls.
  virtual Status Bind(Namespace space, NodeId first, const Column& names, kv::Batch& batch) = 0;

  // The names of up to `most` ids from `first` on, as they were bound; fewer if they are long. A
  // blank node stored without a label gets one made from its id, so that all can be bound again.
  // Fails with NotFound unless they are all stored.
  virtual StatusOr<Column> ReadBound(Namespace space, NodeId first, size_t most) const = 0;
  // Adds to `batch` the removal of the page that has `id`. No other batch may be written first.
  virtual Status ErasePage(Namespace space, NodeId id, kv::Batch& batch) = 0;
};

}  // namespace hopgraph
