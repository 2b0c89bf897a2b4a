#pragma once

#include <utility>
#include <vector>

#include "base/ids.h"

namespace hopgraph {

// What a serializable transaction read, whether or not it found anything. It may commit only if no
// later commit wrote there.
struct ReadSet {
  // In `subjects`, it stands for all predicates, those that do not exist yet too.
  static constexpr NodeId kAnyPredicate = 0;

  // The SchemaView::epoch that the writes were checked against. The commit is aborted if the schema
  // of a predicate that it writes has changed since.
  uint64_t schema_epoch = 0;
  bool everything = false;
  std::vector<NodeId> predicates;                   // Whole tablets.
  std::vector<std::pair<NodeId, NodeId>> subjects;  // (predicate, subject), in every graph.
};

}  // namespace hopgraph
