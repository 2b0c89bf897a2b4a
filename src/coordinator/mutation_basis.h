#pragma once

#include "cluster/cluster.h"

namespace hopgraph {

// What a mutation may be derived from. It commits only if that has not changed.
class MutationBasis {
 public:
  virtual ~MutationBasis() = default;

  // Only the entries of the predicates that are written are checked.
  virtual const SchemaView& schema() const = 0;
  // The same one each time. What is read from it counts once it is noted.
  virtual StatusOr<Snapshot*> snapshot() = 0;
  // As ReadTracker::Add.
  virtual void NoteRead(Term predicate, Term subject) = 0;
};

}  // namespace hopgraph
