#pragma once

#include "base/request_context.h"
#include "base/status.h"
#include "plan/relation.h"
#include "term/column.h"
#include "term/names.h"
#include "txn/read_set.h"

namespace hopgraph {

// Gathers all that a transaction's outcome could depend on. It goes by what its patterns say, not
// by what they found, so that an empty answer is protected too.
class ReadTracker {
 public:
  void Add(const Relation& relation);
  // Nodes may be names or ids. An unbound subject stands for all of them.
  void Add(Term predicate, Term subject);

  // `id_limit` covers the names that the transaction has bound. A racing writer may bind a name
  // that has no id below it, so such a subject widens to its predicate, and a predicate to
  // everything.
  StatusOr<ReadSet> Resolve(RequestContext& context, Names& names, NodeId id_limit) const;

 private:
  void Add(const Path& path);

  bool everything_ = false;
  Column keys_;  // A predicate, then its subject, in turn.
};

}  // namespace hopgraph
