#pragma once

#include <mutex>
#include <string>

#include "cluster/cluster.h"
#include "coordinator/read_tracker.h"
#include "dql_read/evaluate.h"

namespace hopgraph {

// Runs DQL's plans on one snapshot.
class SnapshotEngine final : public dql::Engine {
 public:
  // What is read is noted in `reads`, if that is given. All must outlive the engine.
  SnapshotEngine(RequestContext& context, Snapshot& snapshot, const RunOptions& options = {},
                 ReadObserver* reads = nullptr)
      : context_(context), snapshot_(snapshot), options_(options), reads_(reads) {}

  RequestContext& context() override { return context_; }
  const SchemaView& schema() override { return snapshot_.schema(); }
  Names& names() override { return snapshot_.names(); }
  NodeId id_limit() override { return snapshot_.id_limit(); }
  bool IsDivided(NodeId predicate) override { return snapshot_.IsDivided(predicate); }
  // Under Explain::kPlan it both describes and runs the query.
  Status Run(const Query& query, RowConsumer consume) override;

  // Only while no query runs.
  const std::string& plans() const { return plans_; }

 private:
  RequestContext& context_;
  Snapshot& snapshot_;
  const RunOptions options_;
  std::mutex mutex_;  // Guards the two below.
  ReadObserver* reads_;
  std::string plans_;
};

}  // namespace hopgraph
