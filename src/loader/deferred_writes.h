#pragma once

#include <memory>

#include "cluster/cluster.h"

namespace hopgraph {

// The writes of a restore or of a load of Dgraph's files, which wait in this process's scratch
// files, by predicate, until it is known which tablets are empty. They can be sent again. Not
// thread-safe.
class DeferredWrites {
 public:
  // `context` must outlive the result.
  static std::unique_ptr<DeferredWrites> Make(RequestContext& context);
  virtual ~DeferredWrites() = default;

  // `writes` only insert, or set values as EdgeWriter has them do. The facets that they give are
  // all that their edges have.
  virtual Status Add(const WriteSet& writes) = 0;
  // Any writes, which take effect after all those of Add.
  virtual Status Amend(const WriteSet& writes) = 0;
  // Adds them all to `staged`, with the effect of their order. Large predicates that are empty go
  // as tables, if `as_tables` and the budget has room to sort them and to hold the amendments. In
  // those, a predicate that `schema` gives one value keeps the last.
  virtual Status Send(StagedWrites& staged, const SchemaView& schema, bool as_tables) const = 0;
};

}  // namespace hopgraph
