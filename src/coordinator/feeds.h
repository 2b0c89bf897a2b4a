// Feeds, whose position in their source commits with their statements.
#pragma once

#include <string>
#include <vector>

#include "coordinator/coordinator.h"

namespace hopgraph {

// As in proto/feeds.proto. Nodes are kName terms.
struct FeedBatch {
  std::string feed;
  std::string from;
  std::string to;
  std::vector<Quads> statements;
};

// The call Advance of proto/feeds.proto. `coordinator` is of `cluster`, and in this process.
StatusOr<std::string> AdvanceFeed(RequestContext& context, Cluster& cluster,
                                  Coordinator& coordinator, const FeedBatch& batch);

}  // namespace hopgraph
