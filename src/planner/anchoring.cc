#include "planner/anchoring.h"

#include "base/context_shelf.h"
#include "exec/chain.h"
#include "exec/fan_out.h"

namespace hopgraph {

Anchoring::Anchoring(const RequestContext& context, std::function<uint64_t()> budget)
    : context_(context), budget_(std::move(budget)) {
  ContextShelf<Anchoring>::Put(context_, *this);
}

Anchoring::~Anchoring() { ContextShelf<Anchoring>::Remove(context_); }

Anchoring* Anchoring::Of(const RequestContext& context) {
  Anchoring* const anchoring = ContextShelf<Anchoring>::Find(context);
  return anchoring != nullptr && anchoring->budget_() != 0 ? anchoring : nullptr;
}

void Anchoring::Renew(const RequestContext& context) {
  if (Anchoring* const anchoring = ContextShelf<Anchoring>::Find(context)) anchoring->spent_ = 0;
}

Status Anchoring::Run(const Pipeline& pipeline, const Runtime& runtime, Sink& output) {
  const uint64_t budget = budget_();
  HG_RETURN_IF_ERROR(RunPipeline(WithFanOutBudget(pipeline, spent_, budget), {runtime}, output));
  return CheckFanOut(spent_ += FanOutOf(*runtime.profile), budget);
}

}  // namespace hopgraph
