// The stages that feed their rows to pipelines of their own: unions, and the correlated steps
// behind OPTIONAL, EXISTS and MINUS.
#include <algorithm>
#include <map>

#include "exec/batch_ops.h"
#include "exec/chain.h"
#include "exec/sorter.h"

namespace hopgraph {
namespace {

class BranchesStage final : public Stage {
 public:
  BranchesStage(std::vector<std::unique_ptr<Chain>> branches, bool overlap)
      : branches_(std::move(branches)), overlap_(overlap) {}

  Status Push(const Batch& batch) override {
    for (const auto& branch : branches_) {
      Status status = branch->Push(batch);
      if (!status.ok() && !(IsEnough(status) && branch->satisfied())) return status;
    }
    return OkStatus();
  }
  Status Finish() override {
    if (overlap_) {
      for (const auto& branch : branches_) HG_RETURN_IF_ERROR(branch->Dispatch());
    }
    for (const auto& branch : branches_) HG_RETURN_IF_ERROR(branch->Finish());
    return OkStatus();
  }
  bool streams() const override { return std::ranges::all_of(branches_, &Chain::streams); }

 private:
  const std::vector<std::unique_ptr<Chain>> branches_;
  const bool overlap_;
};

// A batch waits here while its rows are in the right pipeline: for one Push if that streams, and
// otherwise, as when it crosses the network, until Finish. Rows that find no room wait on disk, and
// their results are sorted to meet them.
class CorrelateStage final : public Stage {
 public:
  CorrelateStage(const Correlate& correlate, const StageSetup& setup)
      : setup_(setup),
        correlate_(correlate),
        results_([this](const Batch& batch) { return RouteResults(batch); }) {}

  Status Open() {
    HG_ASSIGN_OR_RETURN(right_, Chain::Make(correlate_.right, setup_.site, results_));
    return OkStatus();
  }

  Status Push(const Batch& batch) override {
    Waiting waiting = Wait(batch);
    const bool waits_long = !streams();
    if (waits_long && first_spilled_ == kNoRow) HG_RETURN_IF_ERROR(Detach(waiting));
    HG_ASSIGN_OR_RETURN(const uint64_t first, Admit(std::move(waiting), waits_long));
    Batch input = Keep(batch, correlate_.inputs);
    input.weights = nullptr;
    input.Set(correlate_.row_number, RowNumbers(first, batch.rows));
    HG_RETURN_IF_ERROR(right_->Push(input));
    if (!streams()) return OkStatus();
    std::unique_lock lock(mutex_);
    const auto done = waiting_.extract(first);
    lock.unlock();
    return Release(done.mapped());
  }

  Status Finish() override {
    HG_RETURN_IF_ERROR(right_->Finish());
    HG_RETURN_IF_ERROR(ReleaseAll());
    return overflow_ ? FinishOverflow() : OkStatus();
  }

  bool streams() const override { return right_->streams(); }

 private:
  using Mode = Correlate::Mode;
  static constexpr uint64_t kNoRow = UINT64_MAX;

  struct Waiting {
    Batch batch;
    std::vector<std::atomic<bool>> matched;
    Reservation memory;
  };

  // The rows from first_spilled_ on, in order, and their results.
  struct Overflow {
    Overflow(const StageSetup& setup, Var row_number, std::vector<Var> result_variables)
        : rows(SpillContext(setup), setup.step.outputs),
          results(setup, {.keys = {{row_number}}}, std::move(result_variables)) {}

    SpilledRows rows;
    std::mutex mutex;  // Guards results.
    Sorter results;
  };

  Waiting Wait(const Batch& batch) const {
    return {.batch = Keep(batch, setup_.step.outputs),
            .matched = std::vector<std::atomic<bool>>(batch.rows),
            .memory = Reservation(setup_.site.runtime.budget())};
  }

  // Finds a batch its place, and returns the number of its first row.
  StatusOr<uint64_t> Admit(Waiting waiting, bool waits_long) {
    const std::lock_guard lock(mutex_);
    const uint64_t first = std::exchange(next_row_, next_row_ + waiting.batch.rows);
    waiting_bytes_ += waiting.memory.bytes();
    if (waits_long && !overflow_ && Crowded(setup_.site.runtime.budget(), waiting_bytes_)) {
      overflow_ = std::make_unique<Overflow>(
          setup_, correlate_.row_number,
          correlate_.mode == Mode::kOptional ? correlate_.results : std::vector<Var>());
      first_spilled_ = first;
    }
    if (overflow_) {
      HG_RETURN_IF_ERROR(overflow_->rows.Append(waiting.batch));
    } else {
      waiting_.emplace(first, std::move(waiting));
    }
    return first;
  }

  Status RouteResults(const Batch& results) {
    const uint64_t first_spilled = first_spilled_;
    if (first_spilled == kNoRow) return TakeResults(results);
    const Column& numbers = *results.column(correlate_.row_number);
    Selection now;
    Selection later;
    for (uint32_t row = 0; row < results.rows; ++row) {
      (static_cast<uint64_t>(numbers[row].signed_value()) < first_spilled ? now : later)
          .push_back(row);
    }
    const std::vector<Var> variables = VariablesOf(results);
    if (!now.empty()) HG_RETURN_IF_ERROR(TakeResults(GatherRows(results, now, variables)));
    if (later.empty()) return OkStatus();
    const std::lock_guard lock(overflow_->mutex);
    return overflow_->results.Add(GatherRows(results, later, variables));
  }

  Status FinishOverflow() {
    HG_RETURN_IF_ERROR(overflow_->results.Seal());
    uint64_t end = first_spilled_;
    HG_RETURN_IF_ERROR(overflow_->rows.ForEach([&](const Batch& batch) {
      waiting_.emplace(std::exchange(end, end + batch.rows), Wait(batch));
      HG_RETURN_IF_ERROR(overflow_->results.TakeBelow(
          end, [this](const Batch& results) { return TakeResults(results); }));
      return ReleaseAll();
    }));
    overflow_.reset();
    return OkStatus();
  }

  Status ReleaseAll() {
    for (; !waiting_.empty(); waiting_.erase(waiting_.begin())) {
      HG_RETURN_IF_ERROR(Release(waiting_.begin()->second));
    }
    return OkStatus();
  }

  // Copies the text of a batch that will wait long, so that it pins no blocks, and charges it.
  static Status Detach(Waiting& waiting) {
    size_t bytes = sizeof waiting + waiting.batch.rows * (1 + sizeof(uint64_t));
    for (ColumnPtr& column : waiting.batch.columns) {
      if (!column) continue;
      Column copy;
      copy.AppendCopies(*column);
      bytes += copy.bytes();
      column = Share(std::move(copy));
    }
    return waiting.memory.Resize(bytes);
  }

  // Takes the right pipeline's output, a run of rows of one waiting batch at a time.
  Status TakeResults(const Batch& results) {
    const Column& numbers = *results.column(correlate_.row_number);
    for (size_t begin = 0, end = 0; begin < results.rows; begin = end) {
      std::unique_lock lock(mutex_);
      auto& [first, waiting] = *std::prev(waiting_.upper_bound(numbers[begin].signed_value()));
      lock.unlock();
      Selection rows(results.rows - begin);
      for (; end < results.rows; ++end) {
        const uint64_t row = numbers[end].signed_value() - first;
        if (row >= waiting.batch.rows) break;
        waiting.matched[row].store(true, std::memory_order_relaxed);
        rows[end - begin] = static_cast<uint32_t>(row);
      }
      if (correlate_.mode != Mode::kOptional) continue;
      rows.resize(end - begin);
      Batch output = GatherRows(waiting.batch, rows, setup_.step.outputs);
      const Batch added = GatherRows(results, RowRange(begin, end), correlate_.results);
      for (const Var variable : VariablesOf(added)) output.Set(variable, added.columns[variable]);
      if (added.weights) HG_RETURN_IF_ERROR(MultiplyWeights(output, *added.weights));
      HG_RETURN_IF_ERROR(setup_.next.Push(output));
    }
    return OkStatus();
  }

  // Pushes on what is left to say of a batch that has had all its results.
  Status Release(const Waiting& waiting) {
    const Batch& batch = waiting.batch;
    if (correlate_.mode == Mode::kMark) {
      Buffer<uint64_t> marks(batch.rows);
      for (size_t row = 0; row < batch.rows; ++row) marks[row] = waiting.matched[row] ? 1 : 0;
      Batch output = batch;
      output.Set(correlate_.results[0], Share(Column(Kind::kBoolean, std::move(marks))));
      return setup_.next.Push(output);
    }
    const bool wanted = correlate_.mode == Mode::kSemi;
    Selection rows(batch.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      rows[count] = row;
      count += waiting.matched[row] == wanted ? 1 : 0;
    }
    if (count == 0) return OkStatus();
    return setup_.next.Push(GatherRows(batch, {rows.data(), count}, setup_.step.outputs));
  }

  const StageSetup setup_;
  const Correlate& correlate_;
  std::mutex mutex_;
  uint64_t next_row_ = 0;
  std::map<uint64_t, Waiting> waiting_;  // By the number of the first row.
  size_t waiting_bytes_ = 0;
  std::unique_ptr<Overflow> overflow_;
  std::atomic<uint64_t> first_spilled_ = kNoRow;  // Set after overflow_.
  FunctionSink results_;
  std::unique_ptr<Chain> right_;  // Last, so that its threads stop before the rest goes.
};

}  // namespace

StageOr MakeStage(const Branches& branches, const StageSetup& setup) {
  std::vector<std::unique_ptr<Chain>> chains;
  for (const Pipeline& branch : branches.branches) {
    HG_ASSIGN_OR_RETURN(chains.emplace_back(), Chain::Make(branch, setup.site, setup.next));
  }
  return std::make_unique<BranchesStage>(std::move(chains), branches.overlap);
}

StageOr MakeStage(const Correlate& correlate, const StageSetup& setup) {
  auto stage = std::make_unique<CorrelateStage>(correlate, setup);
  HG_RETURN_IF_ERROR(stage->Open());
  return stage;
}

}  // namespace hopgraph
