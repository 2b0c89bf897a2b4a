#pragma once

#include <memory>
#include <vector>

#include "exec/stage.h"

namespace hopgraph {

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

 private:
  explicit Chain(Sink& output) : head_(&output) {}

  Sink* head_;
  std::vector<std::unique_ptr<Stage>> stages_;  // The last step's first.
};

// Runs a pipeline from one row that binds nothing.
Status RunPipeline(const Pipeline& pipeline, const Site& site, Sink& output);

}  // namespace hopgraph
