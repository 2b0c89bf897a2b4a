#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/memory_budget.h"
#include "storage/store.h"
#include "term/names.h"
#include "txn/replica.h"

namespace hopgraph {

// Reads names and blocks into memory that nothing else wants, so that a query's first touch of them
// costs what later ones do. It works in the background after a start, and after each run of
// commits, and stops at half of the budget.
class CacheWarmer {
 public:
  // What there is to read now. Either source may be null.
  struct Sources {
    Timestamp timestamp = 0;
    NodeId id_limit = 0;
    Names* names = nullptr;
    Store* store = nullptr;
  };
  // Returns nothing while that cannot be told.
  using Survey = std::function<std::optional<Sources>(RequestContext&)>;

  CacheWarmer(MemoryBudget& budget, Survey survey);

 private:
  void Run(const std::stop_token& stop);
  // OK while there is room for more and no reason to stop.
  Status CheckRoom(const RequestContext& context) const;
  Status WarmNames(RequestContext& context, Names& names, NodeId id_limit);
  Status WarmBlocks(const RequestContext& context, Store& store, Timestamp at) const;

  MemoryBudget& budget_;
  const Survey survey_;
  NodeId next_name_ = kFirstNodeId;
  std::jthread thread_;
};

// A replica's tablets, and the dictionary through `names`.
CacheWarmer::Sources SourcesOf(const Replica& replica, Names& names);

}  // namespace hopgraph
