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
    if (const std::optional<Selection> rows = Contenders(batch)) {
      if (rows->empty()) return OkStatus();
      HG_RETURN_IF_ERROR(sorter_.Add(GatherRows(batch, *rows, sorter_.store().variables())));
    } else {
      HG_RETURN_IF_ERROR(sorter_.Add(batch));
    }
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
  // The rows that are no worse than the cutoff, if they are all of its kind.
  std::optional<Selection> Contenders(const Batch& batch) const {
    const Column* column = batch.column(sort_.keys[0].variable);
    const Term cutoff = cutoff_.get();
    if (!cutoff.bound() || column == nullptr || !column->Is(cutoff.kind)) return std::nullopt;
    const auto no_worse = [&](auto value_of) {
      const auto worst = value_of(cutoff);
      const bool descending = sort_.keys[0].descending;
      Selection rows(batch.rows);
      size_t count = 0;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        const auto value = value_of(Term{cutoff.kind, column->payloads()[row]});
        rows[count] = row;
        count += (descending ? value < worst : worst < value) ? 0 : 1;
      }
      rows.resize(count);
      return rows;
    };
    if (cutoff.kind == Kind::kString) return no_worse([](Term t) { return t.text().value(); });
    if (cutoff.kind == Kind::kDouble) return no_worse([](Term t) { return t.double_value(); });
    return no_worse([](Term t) { return t.payload; });
  }

  Status Trim() {
    HG_RETURN_IF_ERROR(sorter_.Trim());
    const RowStore& kept = sorter_.store();
    if (!sort_.partition.empty()) {
      trim_at_ = std::max(kFirstPartitionedTrim, 4 * kept.size());
      return OkStatus();
    }
    // Trimming gets rarer, since ranking nodes may call the dictionary.
    trim_at_ = std::min(2 * trim_at_, 32 * kBatchRows);
    if (kept.size() == 0) return OkStatus();
    const Term last = kept.rows().at(sort_.keys[0].variable, kept.size() - 1);
    const bool plain = last.kind == Kind::kString || (last.is_literal() && !HasText(last.kind));
    cutoff_ = OwnedTerm(plain ? last : Term{});
    return OkStatus();
  }

  const StageSetup setup_;
  const TopSort& sort_;
  std::mutex mutex_;
  Sorter sorter_;
  size_t trim_at_ = sort_.partition.empty() ? kBatchRows : kFirstPartitionedTrim;
  OwnedTerm cutoff_;  // The first key of the worst row that is still wanted.
};

}  // namespace

StageOr MakeStage(const TopSort& sort, const StageSetup& setup) {
  return std::make_unique<SortStage>(sort, setup);
}

}  // namespace hopgraph
