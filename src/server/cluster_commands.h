// The `hopgraph cluster` commands, from an operator's words to the text of the answer.
#pragma once

#include <string>

#include "cluster/cluster.h"

namespace hopgraph {

// docs/cli.md describes the fields. Those that an action does not take are empty.
struct ClusterRequest {
  // Numbered as in proto/hopgraph.proto.
  enum class Action : uint8_t { kStatus, kMove, kSplit, kDrain, kCancelDrain, kRebalance, kVerify };

  Action action = Action::kStatus;
  std::string predicate;
  std::string subject;
  std::string node;
  std::string from;
  bool json = false;
};

struct ClusterReply {
  std::string text;
  std::string finding;  // Why a verification did not pass, or empty.
};

StatusOr<ClusterReply> RunClusterCommand(RequestContext& context, Cluster& cluster,
                                         const ClusterRequest& request);

}  // namespace hopgraph
