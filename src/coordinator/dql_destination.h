#pragma once

#include <memory>
#include <vector>

#include "cluster/cluster.h"
#include "dql_write/edge_writer.h"

namespace hopgraph {

// A cluster as DQL's writes see it. It takes a snapshot only if it needs one. Not thread-safe.
class ClusterDestination final : public dql::Destination {
 public:
  // Both must outlive the destination.
  ClusterDestination(RequestContext& context, Cluster& cluster)
      : context_(context), cluster_(cluster) {}

  StatusOr<Column> Bind(const Column& terms) override { return cluster_.Bind(context_, terms); }
  StatusOr<NodeId> AllocateNodes(uint64_t count, std::span<const NodeId> chosen) override {
    return cluster_.AllocateNodes(context_, count, chosen);
  }
  StatusOr<bool> IsOpen(NodeId predicate) override;

  // Commits what was inferred under `schema`, and returns the schema that results. Fails with
  // Aborted if one of the predicates has meanwhile got a schema or statements.
  StatusOr<std::shared_ptr<const SchemaView>> Declare(std::vector<PredicateSchema> inferred,
                                                      const SchemaView& schema);

 private:
  Status OpenSnapshot();

  RequestContext& context_;
  Cluster& cluster_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace hopgraph
