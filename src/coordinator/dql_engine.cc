#include "coordinator/dql_engine.h"

namespace hopgraph {

Status SnapshotEngine::Run(const Query& query, RowConsumer consume) {
  if (reads_ != nullptr) {
    const std::lock_guard lock(mutex_);
    reads_->Add(query.relation);
  }
  HG_ASSIGN_OR_RETURN(const std::string plan,
                      RunQuery(context_, snapshot_, snapshot_, query, options_, consume));
  if (options_.explain == Explain::kNo) return OkStatus();
  {
    const std::lock_guard lock(mutex_);
    plans_.append(plans_.empty() ? "" : "\n").append(plan);
  }
  if (options_.explain == Explain::kProfile) return OkStatus();
  const RunOptions running{.optimize = options_.optimize};
  return RunQuery(context_, snapshot_, snapshot_, query, running, consume).status();
}

}  // namespace hopgraph
