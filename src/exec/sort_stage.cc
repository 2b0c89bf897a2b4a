// Sorting, with a bounded buffer when only the first rows are wanted.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/sorter.h"
#include "exec/stage.h"

namespace hopgraph {
namespace {

// A trim may find nothing to drop if there are many partitions, so it waits for many rows.
constexpr size_t kFirstPartitionedTrim = 1 << 20;

class SortStage final : public Stage {
 public:
  SortStage(const TopSort& sort, const StageSetup& setup)
      : setup_(setup), sort_(sort), sorter_(setup, sort, setup.step.outputs) {}

  Status Push(const Batch& batch) override {
    const std::lock_guard lock(mutex_);
    HG_RETURN_IF_ERROR(sorter_.Add(batch));
    return sorter_.store().size() >= trim_at_ && sorter_.worth_trimming() ? Trim() : OkStatus();
  }

  Status Finish() override {
    HG_RETURN_IF_ERROR(sorter_.Seal());
    while (true) {
      HG_ASSIGN_OR_RETURN(const Batch batch, sorter_.Next());
      if (batch.rows == 0) return OkStatus();
      HG_RETURN_IF_ERROR(setup_.next.Push(Keep(batch, setup_.step.outputs)));
    }
  }

  bool streams() const override { return false; }

 private:
  // Trimming gets rarer, since ranking nodes may call the dictionary.
  Status Trim() {
    HG_RETURN_IF_ERROR(sorter_.Trim());
    trim_at_ = sort_.partition.empty()
                   ? std::min(2 * trim_at_, 32 * kBatchRows)
                   : std::max(kFirstPartitionedTrim, 4 * sorter_.store().size());
    return OkStatus();
  }

  const StageSetup setup_;
  const TopSort& sort_;
  std::mutex mutex_;
  Sorter sorter_;
  size_t trim_at_ = sort_.partition.empty() ? kBatchRows : kFirstPartitionedTrim;
};

}  // namespace

StageOr MakeStage(const TopSort& sort, const StageSetup& setup) {
  return std::make_unique<SortStage>(sort, setup);
}

}  // namespace hopgraph
