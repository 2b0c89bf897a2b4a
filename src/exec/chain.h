#pragma once

#include <memory>
#include <vector>

#include "exec/stage.h"

namespace hopgraph {

// Fails for too many. Stages call each other, so this bounds the stack.
Status CheckStepsInARow(size_t steps);

// A running pipeline: its stages, connected, as one stage.
class Chain final : public Stage {
 public:
  // All three arguments must outlive the chain.
  static StatusOr<std::unique_ptr<Chain>> Make(const Pipeline& pipeline, const Site& site,
                                               Sink& output);
  ~Chain() override;

  // Answers Enough when a limit inside has been reached; Finish must still be called.
  Status Push(const Batch& batch) override { return head_->Push(batch); }
  Status Dispatch() override;
  Status Finish() override;
  bool streams() const override;
  bool satisfied() const override;
  // Whether batches may be pushed in any order.
  bool parallel() const { return parallel_; }

 private:
  explicit Chain(Sink& output) : head_(&output) {}

  Sink* head_;
  bool parallel_ = false;
  std::vector<std::unique_ptr<Stage>> stages_;  // The last step's first.
};

// Runs a pipeline from one row that binds nothing.
Status RunPipeline(const Pipeline& pipeline, const Site& site, Sink& output);

}  // namespace hopgraph
