// Where a query's INVOKE meets the analytics engine. docs/analytics.md describes both.
#pragma once

#include <functional>

#include "analytics/job.h"
#include "analytics/library.h"
#include "exec/stage.h"

namespace hopgraph::analytics {

class WorkerNodes;

struct JobStatus {
  uint64_t vertices = 0;
  uint64_t statements = 0;  // Of edges, repeats included.
  uint64_t workers = 0;
  uint64_t recoveries = 0;
  // Of the last attempt: the bytes of all workers, the time of the slowest.
  WorkerProgress progress;
};

struct JobOptions {
  Duration save_every = std::chrono::seconds(10);  // In a cluster.
  // Called once the graph is read, up to ten times a second after that, and at the end. Never
  // from two threads at once.
  std::function<Status(const JobStatus&)> observe;
};

// Fails if any INVOKE does not fit its algorithm. A stage is made only once it is needed, which may
// be after the answer has begun, or never.
Status CheckCalls(const Library& library, const Query& query);

// Runs the jobs of one request: on `nodes`, or in this process if that is null.
class Jobs final : public Procedures {
 public:
  Jobs(const Library& library, WorkerNodes* nodes, JobOptions options = {})
      : library_(library), nodes_(nodes), options_(std::move(options)) {}

  StageOr MakeStage(const Invoke& call, const StageSetup& setup) override;

 private:
  const Library& library_;
  WorkerNodes* const nodes_;
  const JobOptions options_;
};

}  // namespace hopgraph::analytics
