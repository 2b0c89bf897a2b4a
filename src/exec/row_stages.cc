// The stages that pass, change or drop each row on its own.
#include <absl/cleanup/cleanup.h>

#include <atomic>

#include "exec/batch_ops.h"
#include "exec/distinct_rows.h"
#include "exec/key_table.h"
#include "exec/stage.h"

namespace hopgraph {
namespace {

Status PushRows(const StageSetup& setup, const Batch& batch, std::span<const uint32_t> rows) {
  return rows.empty() ? OkStatus() : setup.next.Push(GatherRows(batch, rows, setup.step.outputs));
}

// A filter, or with a target variable a bind.
class ExpressionStage final : public Stage {
 public:
  static StageOr Make(const Expression& expression, std::optional<Var> target,
                      const StageSetup& setup) {
    HG_ASSIGN_OR_RETURN(auto evaluator,
                        Evaluator::Compile(expression, setup.site.runtime.evaluation));
    return std::make_unique<ExpressionStage>(std::move(evaluator), IsVolatile(expression), target,
                                             setup);
  }

  ExpressionStage(std::unique_ptr<Evaluator> evaluator, bool is_volatile, std::optional<Var> target,
                  const StageSetup& setup)
      : setup_(setup), evaluator_(std::move(evaluator)), volatile_(is_volatile), target_(target) {}

  Status Push(const Batch& batch) override {
    if (!volatile_) return Apply(batch);
    return Flatten(batch, setup_.site.runtime.request(),
                   [this](const Batch& flat) { return Apply(flat); });
  }

 private:
  Status Apply(const Batch& batch) {
    if (!target_) {
      HG_ASSIGN_OR_RETURN(const Selection rows, evaluator_->Select(batch));
      return PushRows(setup_, batch, rows);
    }
    HG_ASSIGN_OR_RETURN(Column values, evaluator_->Evaluate(batch));
    // The values live until the steps after this one are done with them.
    Reservation memory(setup_.site.runtime.budget());
    HG_RETURN_IF_ERROR(memory.Resize(values.bytes()));
    Batch output = Keep(batch, setup_.step.outputs);
    output.Set(*target_, Share(std::move(values)));
    return setup_.next.Push(output);
  }

  const StageSetup setup_;
  const std::unique_ptr<Evaluator> evaluator_;
  const bool volatile_;
  const std::optional<Var> target_;
};

class DeduplicateStage final : public Stage {
 public:
  DeduplicateStage(const Deduplicate& deduplicate, const StageSetup& setup)
      : setup_(setup), seen_(SpillContext(setup), deduplicate.variables, setup.step.outputs) {}

  Status Push(const Batch& batch) override {
    if (pushing_++ > 0) in_order_ = false;
    const absl::Cleanup done = [this] { --pushing_; };
    const Batch unweighted{.rows = batch.rows, .columns = batch.columns};
    HG_ASSIGN_OR_RETURN(const Selection rows, seen_.Add(unweighted));
    return PushRows(setup_, unweighted, rows);
  }

  Status Finish() override {
    return seen_.Finish(in_order_, [this](const Batch& batch) {
      return setup_.next.Push(Keep(batch, setup_.step.outputs));
    });
  }

  bool streams() const override { return !seen_.spilled(); }

 private:
  const StageSetup setup_;
  DistinctRows seen_;
  std::atomic<int> pushing_ = 0;
  std::atomic<bool> in_order_ = true;  // Batches that come at the same time have no order to keep.
};

class SliceStage final : public Stage {
 public:
  SliceStage(const Slice& slice, const StageSetup& setup)
      : setup_(setup),
        slice_(slice),
        end_(slice.offset + std::min(slice.limit.value_or(UINT64_MAX), UINT64_MAX - slice.offset)),
        partitions_(slice.partition.size(), setup.site.runtime.budget()) {}

  Status Push(const Batch& batch) override {
    const std::lock_guard lock(mutex_);
    if (satisfied_) return Enough();
    Buffer<uint32_t> partitions;
    HG_RETURN_IF_ERROR(
        partitions_.Insert(ColumnsOf(batch, slice_.partition), batch.rows, partitions));
    counts_.resize(partitions_.size());

    Selection rows;
    Buffer<uint64_t> weights;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      uint64_t& count = counts_[partitions[row]];
      const uint64_t first = std::max(count, slice_.offset);
      count += std::min(batch.weight(row), end_ - count);
      if (count <= first) continue;
      rows.push_back(row);
      weights.push_back(count - first);
    }
    if (!rows.empty()) {
      Batch output =
          GatherRows({.rows = batch.rows, .columns = batch.columns}, rows, setup_.step.outputs);
      HG_RETURN_IF_ERROR(MultiplyWeights(output, std::move(weights)));
      HG_RETURN_IF_ERROR(setup_.next.Push(output));
    }
    satisfied_ = slice_.partition.empty() && counts_[0] == end_;
    return satisfied_ ? Enough() : OkStatus();
  }

  bool satisfied() const override { return satisfied_; }

 private:
  const StageSetup setup_;
  const Slice& slice_;
  const uint64_t end_;
  std::mutex mutex_;
  KeyTable partitions_;
  std::vector<uint64_t> counts_;  // The rows seen in each partition, up to end_.
  std::atomic<bool> satisfied_ = false;
};

}  // namespace

StageOr MakeStage(const Filter& filter, const StageSetup& setup) {
  return ExpressionStage::Make(filter.condition, std::nullopt, setup);
}

StageOr MakeStage(const Bind& bind, const StageSetup& setup) {
  return ExpressionStage::Make(bind.value, bind.variable, setup);
}

StageOr MakeStage(const Project& /*project*/, const StageSetup& /*setup*/) {
  return Internal("a projection was left in the plan");
}

StageOr MakeStage(const Deduplicate& deduplicate, const StageSetup& setup) {
  return std::make_unique<DeduplicateStage>(deduplicate, setup);
}

StageOr MakeStage(const Slice& slice, const StageSetup& setup) {
  return std::make_unique<SliceStage>(slice, setup);
}

}  // namespace hopgraph
