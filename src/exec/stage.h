// The executor's operators. Each step of a pipeline becomes a stage that pushes batches to the
// next.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/status.h"
#include "exec/environment.h"
#include "exec/profile.h"
#include "expr/evaluator.h"
#include "plan/batch.h"
#include "plan/pipeline.h"

namespace hopgraph {

class Cutoff;
class Procedures;

// What the stages of one query share within one process.
struct Runtime {
  EvaluationContext evaluation;
  DataSource* data = nullptr;  // Null on the storage end of a hop.
  ServiceClient* services = nullptr;
  Profile* profile = nullptr;
  Procedures* procedures = nullptr;

  RequestContext& request() const { return evaluation.request; }
  MemoryBudget& budget() const { return evaluation.request.budget(); }
};

// Where a pipeline runs.
struct Site {
  const Runtime& runtime;
  const StoreView* view = nullptr;  // Null outside a hop.
  // False where a later step wants rows in a repeatable order, or only the first few.
  bool parallel = true;
  // The stages above this one on the call stack.
  size_t depth = 0;
  // Of a later Shortlist, if rows that fail it may be dropped here.
  const Cutoff* cutoff = nullptr;
};

// The status by which a sink says that it needs no more rows. It never leaves the executor.
inline Status Enough() { return {absl::StatusCode::kOutOfRange, ""}; }
inline bool IsEnough(const Status& status) { return status == Enough(); }

class Sink {
 public:
  virtual ~Sink() = default;
  // The batch has at least one row. Thread-safe.
  virtual Status Push(const Batch& batch) = 0;
};

class FunctionSink final : public Sink {
 public:
  explicit FunctionSink(std::function<Status(const Batch&)> push) : push_(std::move(push)) {}
  Status Push(const Batch& batch) override { return push_(batch); }

 private:
  const std::function<Status(const Batch&)> push_;
};

class Stage : public Sink {
 public:
  // Pushes on whatever was held back. Called once, after the last Push, unless the query fails or a
  // later stage is satisfied.
  virtual Status Finish() { return OkStatus(); }
  // Says that no more rows will come, so that a call can start before Finish waits for it.
  virtual Status Dispatch() { return OkStatus(); }
  // True if, when Push returns, all that follows from its batch has been pushed on. It turns
  // false, for good, during a Push that makes the stage spill.
  virtual bool streams() const { return true; }
  // True once this stage itself has answered Enough.
  virtual bool satisfied() const { return false; }
  virtual const Cutoff* cutoff() const { return nullptr; }
};

// What every stage is made from. All of it outlives the stage.
struct StageSetup {
  Site site;
  const Step& step;
  Sink& next;
};

using StageOr = StatusOr<std::unique_ptr<Stage>>;

// Runs the algorithms that queries invoke. Thread-safe.
class Procedures {
 public:
  virtual ~Procedures() = default;
  virtual StageOr MakeStage(const Invoke& call, const StageSetup& setup) = 0;
};

inline StageOr MakeStage(const Invoke& call, const StageSetup& setup) {
  Procedures* const procedures = setup.site.runtime.procedures;
  if (procedures == nullptr) return Internal("an algorithm was planned outside a coordinator");
  return procedures->MakeStage(call, setup);
}
StageOr MakeStage(const Match& match, const StageSetup& setup);
StageOr MakeSearchStage(const Match& match, const StageSetup& setup);
StageOr MakeStage(const Intersection& intersection, const StageSetup& setup);
StageOr MakeStage(const HashJoin& join, const StageSetup& setup);
StageOr MakeStage(const Correlate& correlate, const StageSetup& setup);
StageOr MakeStage(const Branches& branches, const StageSetup& setup);
StageOr MakeStage(const Closure& closure, const StageSetup& setup);
StageOr MakeStage(const Filter& filter, const StageSetup& setup);
StageOr MakeStage(const Bind& bind, const StageSetup& setup);
StageOr MakeStage(const Group& group, const StageSetup& setup);
StageOr MakeStage(const Compact& compact, const StageSetup& setup);
StageOr MakeStage(const Project& project, const StageSetup& setup);
StageOr MakeStage(const Deduplicate& deduplicate, const StageSetup& setup);
StageOr MakeStage(const Shortlist& shortlist, const StageSetup& setup);
StageOr MakeStage(const TopSort& sort, const StageSetup& setup);
StageOr MakeStage(const Slice& slice, const StageSetup& setup);
StageOr MakeStage(const Hop& hop, const StageSetup& setup);

// Lends each concurrent Push a state of its own, and makes no more of them than that takes.
template <class State>
class StatePool {
 public:
  // Runs `use` on an idle state, or on a new one from `make`.
  template <class Make, class Use>
  Status With(Make make, Use use) {
    std::unique_ptr<State> state = Take();
    if (!state) state = make();
    Status status = use(*state);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(state));
    return status;
  }
  // Null if none is idle.
  std::unique_ptr<State> Take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<State> state = std::move(idle_.back());
    idle_.pop_back();
    return state;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<State>> idle_;
};

}  // namespace hopgraph
