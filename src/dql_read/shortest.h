// shortest(from: ..., to: ...).
#pragma once

#include <vector>

#include "dql_read/path_graph.h"
#include "dql_read/reply_text.h"

namespace hopgraph::dql {

struct FoundPath {
  const Field* block = nullptr;
  NodeId start = 0;
  std::vector<PathStep> steps;
  double weight = 0;
};

// The lightest paths without cycles, lightest first. Defines the block's variable as the first.
StatusOr<std::vector<FoundPath>> FindShortestPaths(Session& session, const Field& block);

// Writes the member "_path_", if there are paths.
Status PutPaths(std::span<const FoundPath> paths, ReplyText& out);

}  // namespace hopgraph::dql
