#include "exec/fan_out.h"

#include <algorithm>

#include "exec/batch_ops.h"

namespace hopgraph {
namespace {

// The ids of the added steps, which no plan reaches. Their action is a Slice whose offset is what
// was spent before and whose limit is the budget.
constexpr uint32_t kCountingStep = UINT32_MAX;
constexpr uint32_t kCheckingStep = UINT32_MAX - 1;

class FanOutStage final : public Stage {
 public:
  explicit FanOutStage(const StageSetup& setup)
      : counts_(setup.step.id == kCountingStep),
        spent_(std::get<Slice>(setup.step.action).offset),
        budget_(*std::get<Slice>(setup.step.action).limit),
        matched_((*setup.site.runtime.profile)[kCountingStep].rows),
        next_(setup.next) {}

  // Rows go on in runs that start small, so that a LIMIT pays for little more than it takes.
  Status Push(const Batch& batch) override {
    if (!counts_) {
      HG_RETURN_IF_ERROR(CheckFanOut(spent_ + matched_, budget_));
      return next_.Push(batch);
    }
    for (size_t begin = 0, rows = 0; begin < batch.rows; begin += rows) {
      const uint64_t left = budget_ - std::min(budget_, spent_ + matched_);
      rows = std::clamp<uint64_t>(std::min<uint64_t>(left, kFirstRun + passed_), 1,
                                  batch.rows - begin);
      passed_ += rows;
      HG_RETURN_IF_ERROR(CheckFanOut(spent_ + (matched_ += rows), budget_));
      HG_RETURN_IF_ERROR(
          next_.Push(rows == batch.rows
                         ? batch
                         : GatherRows(batch, RowRange(begin, begin + rows), VariablesOf(batch))));
    }
    return OkStatus();
  }

 private:
  static constexpr uint64_t kFirstRun = 16;

  const bool counts_;
  const uint64_t spent_;
  const uint64_t budget_;
  std::atomic<uint64_t>& matched_;  // By all steps.
  std::atomic<uint64_t> passed_ = 0;
  Sink& next_;
};

void AddFanOutSteps(Pipeline& pipeline, const Slice& budget) {
  for (Step& step : std::exchange(pipeline.steps, {})) {
    ForEachNested(step, [&](Pipeline& nested) { AddFanOutSteps(nested, budget); });
    if (std::holds_alternative<Hop>(step.action)) {
      pipeline.steps.push_back({budget, {}, kCheckingStep});
    }
    const Step& kept = pipeline.steps.emplace_back(std::move(step));
    if (std::holds_alternative<Match>(kept.action) ||
        std::holds_alternative<Intersection>(kept.action)) {
      pipeline.steps.push_back({budget, kept.outputs, kCountingStep});
    }
  }
}

}  // namespace

Pipeline WithFanOutBudget(Pipeline placed, uint64_t spent, uint64_t budget) {
  AddFanOutSteps(placed, {.offset = spent, .limit = budget});
  return placed;
}

bool IsFanOutStep(const Step& step) { return step.id >= kCheckingStep; }

StageOr MakeFanOutStage(const StageSetup& setup) {
  if (setup.site.runtime.profile == nullptr) return Internal("a fan-out budget needs a profile");
  return std::make_unique<FanOutStage>(setup);
}

uint64_t FanOutOf(Profile& profile) { return profile[kCountingStep].rows; }

Status CheckFanOut(uint64_t rows, uint64_t budget) {
  if (rows <= budget) return OkStatus();
  return PermissionDenied(
      "anchored mode stops the request, as it matches more than its fan-out budget of {} rows",
      budget);
}

}  // namespace hopgraph
