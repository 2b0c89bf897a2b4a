#include "exec/chain.h"

#include <pthread.h>

#include <algorithm>
#include <ranges>

#include "exec/batch_ops.h"
#include "exec/cutoff.h"
#include "exec/fan_out.h"
#include "exec/spill.h"

namespace hopgraph {
namespace {

// Times a stage and counts its output.
class MeteredStage final : public Stage {
 public:
  MeteredStage(StepMetrics& metrics, Sink& next)
      : metrics_(metrics), output_([&metrics, &next](const Batch& batch) {
          metrics.rows += batch.rows;
          const TimedScope pause(nullptr);
          return next.Push(batch);
        }) {}

  Sink& output() { return output_; }
  void Wrap(std::unique_ptr<Stage> stage) { stage_ = std::move(stage); }

  Status Push(const Batch& batch) override {
    const TimedScope scope(&metrics_);
    return stage_->Push(batch);
  }
  Status Finish() override {
    const TimedScope scope(&metrics_);
    return stage_->Finish();
  }
  Status Dispatch() override { return stage_->Dispatch(); }
  bool streams() const override { return stage_->streams(); }
  bool satisfied() const override { return stage_->satisfied(); }
  const Cutoff* cutoff() const override { return stage_->cutoff(); }

 private:
  StepMetrics& metrics_;
  FunctionSink output_;
  std::unique_ptr<Stage> stage_;
};

class CutoffStage final : public Stage {
 public:
  CutoffStage(const Cutoff& cutoff, const Step& step, Sink& next)
      : cutoff_(cutoff), step_(step), next_(next) {}

  Status Push(const Batch& batch) override {
    const Selection rows = cutoff_.Contenders(*ColumnOf(batch, cutoff_.key().variable));
    return rows.empty() ? OkStatus() : next_.Push(GatherRows(batch, rows, step_.outputs));
  }

 private:
  const Cutoff& cutoff_;
  const Step& step_;
  Sink& next_;
};

uintptr_t EndOfThisStack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  return reinterpret_cast<uintptr_t>(lowest);
}

// Fails rather than overflow the stack. The limit on steps does not rule that out: nested pipelines
// stay on the stack while later steps run, and an embedding program chooses its own stacks.
class StackGuard final : public Stage {
 public:
  static constexpr size_t kStepsCovered = 16;

  explicit StackGuard(Sink& next) : next_(next) {}

  Status Push(const Batch& batch) override {
    constexpr size_t kRoomBytes = 256 << 10;
    thread_local const uintptr_t end = EndOfThisStack();
    if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - end < kRoomBytes) {
      return InvalidArgument("the query has too many steps in a row for this thread's stack");
    }
    return next_.Push(batch);
  }

 private:
  Sink& next_;
};

// For a stage that copies its input, and can spill only between batches.
class SlicingStage final : public Stage {
 public:
  SlicingStage(std::unique_ptr<Stage> stage, const MemoryBudget& budget)
      : stage_(std::move(stage)), budget_(budget) {}

  Status Push(const Batch& batch) override {
    return ForEachCopyableSlice(batch, budget_,
                                [this](const Batch& slice) { return stage_->Push(slice); });
  }
  Status Finish() override { return stage_->Finish(); }
  bool streams() const override { return stage_->streams(); }

 private:
  const std::unique_ptr<Stage> stage_;
  const MemoryBudget& budget_;
};

template <class... Actions>
bool IsAnyOf(const Step& step) {
  return (std::holds_alternative<Actions>(step.action) || ...);
}

StageOr MakeStageOf(const Step& step, Site site, Sink& next) {
  if (IsFanOutStep(step)) return MakeFanOutStage({site, step, next});
  // The results of other nested pipelines do not go straight on.
  if (!IsAnyOf<Match, Branches>(step)) site.cutoff = nullptr;
  const auto make = [&](Sink& output) -> StageOr {
    const StageSetup setup{site, step, output};
    StageOr stage =
        std::visit([&](const auto& action) { return MakeStage(action, setup); }, step.action);
    if (!stage.ok() || !IsAnyOf<Group, Compact, Deduplicate, TopSort>(step)) return stage;
    return std::make_unique<SlicingStage>(*std::move(stage), site.runtime.budget());
  };
  if (site.runtime.profile == nullptr) return make(next);
  auto metered = std::make_unique<MeteredStage>((*site.runtime.profile)[step.id], next);
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Stage> stage, make(metered->output()));
  metered->Wrap(std::move(stage));
  return metered;
}

// Whether the steps before `step` may run on several threads, given that those after it may.
bool ParallelBefore(const Step& step, bool parallel_after) {
  if (const auto* hop = std::get_if<Hop>(&step.action)) {
    for (const Step& inner : std::views::reverse(hop->fragment.steps)) {
      parallel_after = ParallelBefore(inner, parallel_after);
    }
    return parallel_after;
  }
  return !IsAnyOf<Slice>(step) && (parallel_after || IsAnyOf<TopSort, Group, Invoke>(step));
}

// Whether rows that fail `cutoff` after a step may be dropped as they leave the step before it.
bool CutsBefore(const Cutoff& cutoff, std::span<const Step> steps, size_t index) {
  return index > 0 && !IsAnyOf<Group, TopSort, Slice, Hop>(steps[index]) &&
         std::ranges::binary_search(steps[index - 1].outputs, cutoff.key().variable);
}

}  // namespace

Status CheckStepsInARow(size_t steps) {
  constexpr size_t kMostSteps = 2000;
  if (steps <= kMostSteps) return OkStatus();
  return InvalidArgument("the query needs more than {} steps in a row", kMostSteps);
}

StatusOr<std::unique_ptr<Chain>> Chain::Make(const Pipeline& pipeline, const Site& site,
                                             Sink& output) {
  Site inner = site;
  inner.depth += pipeline.steps.size();
  HG_RETURN_IF_ERROR(CheckStepsInARow(inner.depth));
  std::unique_ptr<Chain> chain(new Chain(output));
  const auto prepend = [&](std::unique_ptr<Stage> stage) {
    chain->head_ = chain->stages_.emplace_back(std::move(stage)).get();
  };
  for (size_t index = pipeline.steps.size(); index-- > 0;) {
    const Step& step = pipeline.steps[index];
    const bool cuts_earlier =
        inner.cutoff != nullptr && CutsBefore(*inner.cutoff, pipeline.steps, index);
    if (inner.cutoff != nullptr && !cuts_earlier) {
      prepend(std::make_unique<CutoffStage>(*inner.cutoff, step, *chain->head_));
    }
    HG_ASSIGN_OR_RETURN(std::unique_ptr<Stage> stage, MakeStageOf(step, inner, *chain->head_));
    if (!cuts_earlier) inner.cutoff = nullptr;
    if (stage->cutoff() != nullptr) inner.cutoff = stage->cutoff();
    prepend(std::move(stage));
    if (index % StackGuard::kStepsCovered == 0 && site.depth + index > 0) {
      prepend(std::make_unique<StackGuard>(*chain->head_));
    }
    inner.parallel = ParallelBefore(step, inner.parallel);
  }
  chain->parallel_ = inner.parallel;
  return chain;
}

Chain::~Chain() {
  // Upstream first: a stage may have a thread that still pushes to the next.
  while (!stages_.empty()) stages_.pop_back();
}

Status Chain::Dispatch() {
  for (const std::unique_ptr<Stage>& stage : std::views::reverse(stages_)) {
    if (!stage->streams()) return stage->Dispatch();  // Those after it may yet get rows.
  }
  return OkStatus();
}

Status Chain::Finish() {
  // The stages before a satisfied one have nothing left to contribute.
  const auto last_satisfied = [&] {
    return static_cast<size_t>(std::ranges::find_if(stages_, &Stage::satisfied) - stages_.begin());
  };
  for (size_t left = std::min(stages_.size(), last_satisfied() + 1); left > 0;) {
    Status status = stages_[--left]->Finish();
    if (status.ok()) continue;
    if (!IsEnough(status) || last_satisfied() >= left) return status;
    left = last_satisfied() + 1;
  }
  return OkStatus();
}

bool Chain::satisfied() const { return std::ranges::any_of(stages_, &Stage::satisfied); }

bool Chain::streams() const { return std::ranges::all_of(stages_, &Stage::streams); }

Status RunPipeline(const Pipeline& pipeline, const Site& site, Sink& output) {
  HG_ASSIGN_OR_RETURN(const std::unique_ptr<Chain> chain, Chain::Make(pipeline, site, output));
  const Status status = chain->Push(Batch{.rows = 1});
  return status.ok() || IsEnough(status) ? chain->Finish() : status;
}

}  // namespace hopgraph
