#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <vector>

#include "cluster/bulk_tablets.h"
#include "cluster/cluster.h"

namespace hopgraph {

// The bulk loader's phases for a store that is in use. The statements wait in this process's
// scratch files, so they can be sent again, as tables or through the log.
class SortedLoad {
 public:
  // Returns null if the budget has no room for it now. `context` must outlive the result.
  static std::unique_ptr<SortedLoad> Open(RequestContext& context);
  virtual ~SortedLoad() = default;

  // Nodes are kName terms. Thread-safe.
  virtual Status Add(const Quads& quads) = 0;
  // After the last Add. Binds the names, those of one shape together, and files the statements by
  // predicate. Returns the predicates that are large enough for tables of their own.
  virtual StatusOr<std::vector<NodeId>> Finish(Cluster& cluster) = 0;

  // These may then be repeated.
  virtual Status Fill(BulkTablets& tablets) const = 0;
  // Visits, from several threads, the statements of all but `skipped`, which ascend. Nodes are
  // kNode terms, and the text is owned.
  virtual Status ForEachBatch(std::span<const NodeId> skipped,
                              absl::FunctionRef<Status(const Quads&)> visit) const = 0;
};

}  // namespace hopgraph
