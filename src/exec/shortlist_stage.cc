// Drops, as they stream by, the rows that cannot be among the first of a later sort.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/cutoff.h"

namespace hopgraph {
namespace {

class ShortlistStage final : public Stage {
 public:
  ShortlistStage(const Shortlist& shortlist, const StageSetup& setup)
      : setup_(setup),
        limit_(shortlist.limit),
        cutoff_(shortlist.key),
        memory_(setup.site.runtime.budget()) {}

  Status Push(const Batch& batch) override {
    const Var variable = cutoff_.key().variable;
    ColumnPtr keys = ColumnOf(batch, variable);
    if ((keys->kinds() & KindBit(Kind::kNode)) != 0) {
      const EvaluationContext& evaluation = setup_.site.runtime.evaluation;
      HG_ASSIGN_OR_RETURN(Column named, evaluation.names.ToNames(evaluation.request, *keys));
      keys = Share(std::move(named));
    }
    Selection rows = cutoff_.Contenders(*keys);
    if (rows.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const bool moved, Note(*keys, rows));
    if (moved) rows = cutoff_.Contenders(*keys);
    if (rows.empty()) return OkStatus();
    return setup_.next.Push(GatherRows(batch, rows, setup_.step.outputs));
  }

  const Cutoff* cutoff() const override { return &cutoff_; }

 private:
  // Counts in the keys of the first suitable kind to come. Returns whether the cutoff has moved.
  StatusOr<bool> Note(const Column& keys, std::span<const uint32_t> rows) {
    const std::lock_guard lock(mutex_);
    const size_t owned = best_.size();
    for (const uint32_t row : rows) {
      const Term key = keys[row];
      if (Cutoff::Suits(key) && (best_.empty() || key.kind == best_[0].kind)) best_.push_back(key);
    }
    // Waiting for a quarter more makes the time linear.
    const bool selects = best_.size() >= select_at_;
    if (selects) {
      const auto last = best_.begin() + static_cast<ptrdiff_t>(limit_) - 1;
      std::ranges::nth_element(best_, last,
                               [descending = cutoff_.key().descending](Term a, Term b) {
                                 return descending ? b < a : a < b;
                               });
      cutoff_.Set(*last);
      best_.resize(limit_);
      select_at_ = limit_ + limit_ / 4 + 1;
    }
    if (!best_.empty() && HasText(best_[0].kind)) {
      const TextArena previous = selects ? std::exchange(texts_, {}) : TextArena();
      for (Term& key : std::span(best_).subspan(selects ? 0 : owned)) key = texts_.Copy(key);
    }
    HG_RETURN_IF_ERROR(memory_.Resize(best_.capacity() * sizeof(Term) + texts_.bytes()));
    return selects;
  }

  const StageSetup setup_;
  const size_t limit_;
  Cutoff cutoff_;
  std::mutex mutex_;  // Guards what follows.
  std::vector<Term> best_;
  TextArena texts_;
  size_t select_at_ = limit_;
  Reservation memory_;
};

}  // namespace

StageOr MakeStage(const Shortlist& shortlist, const StageSetup& setup) {
  return std::make_unique<ShortlistStage>(shortlist, setup);
}

}  // namespace hopgraph
