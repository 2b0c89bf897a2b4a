#pragma once

#include <atomic>
#include <string>

#include "base/request_context.h"
#include "base/status.h"
#include "cluster/cluster.h"
#include "coordinator/pattern_reads.h"
#include "planner/run_query.h"

namespace hopgraph {

// Runs the SPARQL queries of one request on its snapshot, which from then on hides passwords, and
// gathers their plans if they are asked for.
class Reader {
 public:
  // What is read is noted in `reads`, if that is given.
  Reader(RequestContext& context, Snapshot& snapshot, const RunOptions& options,
         ReadObserver* reads = nullptr)
      : context_(context), snapshot_(snapshot), options_(options), reads_(reads) {
    snapshot.HidePasswords();
  }

  RequestContext& context() const { return context_; }
  Snapshot& snapshot() const { return snapshot_; }
  const std::string& plans() const { return plans_; }

  Status Run(const Query& query, RowConsumer consume) {
    if (reads_ != nullptr) reads_->Add(query.relation);
    HG_ASSIGN_OR_RETURN(const std::string plan,
                        RunQuery(context_, snapshot_, snapshot_, query, options_, consume));
    if (!plans_.empty() && !plan.empty()) plans_ += '\n';
    plans_ += plan;
    return OkStatus();
  }

  StatusOr<bool> HasRows(const Query& query) {
    std::atomic<bool> found = false;
    HG_RETURN_IF_ERROR(Run(query, [&](std::span<const Column* const>, size_t count) {
      if (count > 0) found = true;
      return OkStatus();
    }));
    return found.load();
  }

 private:
  RequestContext& context_;
  Snapshot& snapshot_;
  const RunOptions options_;
  ReadObserver* const reads_;
  std::string plans_;
};

}  // namespace hopgraph
