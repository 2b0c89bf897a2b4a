#include "coordinator/dql_destination.h"

#include <algorithm>
#include <array>

#include "coordinator/dql_engine.h"
#include "dql_write/stored_edges.h"

namespace hopgraph {

Status ClusterDestination::OpenSnapshot() {
  if (snapshot_) return OkStatus();
  HG_ASSIGN_OR_RETURN(snapshot_, cluster_.TakeSnapshot(context_));
  return OkStatus();
}

StatusOr<bool> ClusterDestination::IsOpen(NodeId predicate) {
  HG_RETURN_IF_ERROR(OpenSnapshot());
  HG_RETURN_IF_ERROR(cluster_.CheckWritable(context_, predicate));
  HG_ASSIGN_OR_RETURN(const auto tablets, snapshot_->Describe(std::array{predicate}));
  if (tablets[0].server == 0) return false;
  SnapshotEngine engine(context_, *snapshot_);
  HG_ASSIGN_OR_RETURN(const OwnedTerm object, dql::AnyObject(engine, predicate));
  return object.get().bound();
}

StatusOr<std::shared_ptr<const SchemaView>> ClusterDestination::Declare(
    std::vector<PredicateSchema> inferred, const SchemaView& schema) {
  HG_RETURN_IF_ERROR(OpenSnapshot());
  ReadSet reads{.schema_epoch = schema.epoch()};
  for (const PredicateSchema& predicate : inferred) reads.predicates.push_back(predicate.id);
  std::ranges::sort(reads.predicates);
  return cluster_.Alter(context_, {.predicates = std::move(inferred)}, {}, reads,
                        snapshot_->timestamp());
}

}  // namespace hopgraph
