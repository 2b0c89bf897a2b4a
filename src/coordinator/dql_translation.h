#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cluster.h"
#include "dql/mutation.h"

namespace hopgraph {

struct TranslatedMutations {
  WriteSet writes;
  std::shared_ptr<const SchemaView> schema;  // What the writes conform to.
  std::vector<std::pair<std::string, NodeId>> new_nodes;
};

// The effect of expanded mutations, in order. `schema` may be stale. The schema of any new
// predicate is committed at once, outside the transaction, as Dgraph has it.
StatusOr<TranslatedMutations> TranslateMutations(RequestContext& context, Cluster& cluster,
                                                 std::span<const dql::Mutation> mutations,
                                                 std::shared_ptr<const SchemaView> schema);

}  // namespace hopgraph
