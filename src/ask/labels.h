// What to call a node.
#pragma once

#include <string>
#include <vector>

#include "ask/graph_reader.h"
#include "ask/summary.h"

namespace hopgraph::ask {

struct NodeText {
  const Property* property = nullptr;
  OwnedTerm text;
};
using NodeTexts = absl::flat_hash_map<NodeId, std::vector<NodeText>>;

// The texts on each node among `terms`, the best label first.
StatusOr<NodeTexts> TextsOf(GraphReader& graph, const Summary& summary, const Column& terms);

// One for each term. A node without text borrows that of the one node that it belongs to, or else
// goes by its name.
StatusOr<std::vector<std::string>> LabelsOf(GraphReader& graph, const Summary& summary,
                                            const Column& terms);

}  // namespace hopgraph::ask
