#pragma once

#include "base/request_context.h"
#include "base/status.h"
#include "coordinator/pattern_reads.h"
#include "term/column.h"
#include "term/names.h"
#include "txn/read_set.h"

namespace hopgraph {

// Gathers all that a transaction's outcome could depend on.
class ReadTracker final : public ReadObserver {
 public:
  void Add(const Relation& relation) override;
  // Nodes may be names or ids. An unbound term stands for all of them.
  void Add(Term predicate, Term subject);

  // `id_limit` covers the names that the transaction has bound. A racing writer may bind a name
  // that has no id below it, so such a subject widens to its predicate, and a predicate to
  // everything.
  StatusOr<ReadSet> Resolve(RequestContext& context, Names& names, NodeId id_limit) const;

 private:
  bool everything_ = false;
  Column keys_;  // A predicate, then its subject, in turn.
};

}  // namespace hopgraph
