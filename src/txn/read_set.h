#pragma once

#include <utility>
#include <vector>

#include "base/ids.h"

namespace hopgraph {

// What a serializable transaction read, whether or not it found anything. It may commit only if no
// later commit wrote there.
struct ReadSet {
  bool everything = false;
  std::vector<NodeId> predicates;                   // Whole tablets.
  std::vector<std::pair<NodeId, NodeId>> subjects;  // (predicate, subject), in every graph.
};

}  // namespace hopgraph
