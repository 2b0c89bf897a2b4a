// Sorting, with a bounded buffer when only the first rows are wanted.
#include <algorithm>
#include <numeric>

#include "exec/batch_ops.h"
#include "exec/key_table.h"
#include "exec/row_store.h"
#include "exec/stage.h"
#include "expr/ordering.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

// A trim may find nothing to drop if there are many partitions, so it waits for many rows.
constexpr size_t kFirstPartitionedTrim = 1 << 20;

struct RankedRow {
  uint64_t rank;
  uint32_t row;

  // Ties go by arrival, which makes the sort stable.
  friend auto operator<=>(const RankedRow&, const RankedRow&) = default;
};

std::vector<Var> StoredVariables(const TopSort& sort, const Step& step) {
  VarSet variables(step.outputs);
  for (const SortKey& key : sort.keys) variables.Add(key.variable);
  return (variables | VarSet(sort.partition)).List();
}

class SortStage final : public Stage {
 public:
  SortStage(const TopSort& sort, const StageSetup& setup)
      : setup_(setup),
        runtime_(setup.site.runtime),
        keys_(sort.keys),
        partition_(sort.partition),
        limit_(sort.limit && partition_.empty() ? *sort.limit : UINT64_MAX),
        partition_limit_(sort.limit && !partition_.empty() ? *sort.limit : UINT64_MAX),
        store_(StoredVariables(sort, setup.step), runtime_.budget()) {}

  Status Push(const Batch& batch) override {
    const std::lock_guard lock(mutex_);
    if (const std::optional<Selection> rows = Contenders(batch)) {
      if (rows->empty()) return OkStatus();
      HG_RETURN_IF_ERROR(store_.Append(GatherRows(batch, *rows, store_.variables())));
    } else {
      HG_RETURN_IF_ERROR(store_.Append(batch));
    }
    const bool bounded = store_.size() / 2 > std::min(limit_, partition_limit_);
    return store_.size() >= trim_at_ && bounded ? Trim() : OkStatus();
  }

  Status Finish() override {
    HG_ASSIGN_OR_RETURN(const Selection order, Order());
    Site in_order = setup_.site;
    in_order.parallel = false;
    return ForEachRun(in_order, order.size(), [&](size_t begin, size_t end) {
      return setup_.next.Push(
          GatherRows(store_.rows(), {order.data() + begin, end - begin}, setup_.step.outputs));
    });
  }

  bool streams() const override { return false; }

 private:
  // The rows that are no worse than the cutoff, if they are all of its kind.
  std::optional<Selection> Contenders(const Batch& batch) const {
    const Column* column = batch.column(keys_[0].variable);
    if (!cutoff_.bound() || column == nullptr || !column->Is(cutoff_.kind)) return std::nullopt;
    const auto no_worse = [&](auto value_of) {
      const auto worst = value_of(cutoff_);
      const bool descending = keys_[0].descending;
      Selection rows(batch.rows);
      size_t count = 0;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        const auto value = value_of(Term{cutoff_.kind, column->payloads()[row]});
        rows[count] = row;
        count += (descending ? value < worst : worst < value) ? 0 : 1;
      }
      rows.resize(count);
      return rows;
    };
    if (cutoff_.kind == Kind::kString) return no_worse([](Term t) { return t.text().value(); });
    if (cutoff_.kind == Kind::kDouble) return no_worse([](Term t) { return t.double_value(); });
    return no_worse([](Term t) { return t.payload; });
  }

  Status Trim() {
    HG_ASSIGN_OR_RETURN(const Selection order, Order());
    const std::span<const Var> variables = store_.variables();
    RowStore kept({variables.begin(), variables.end()}, runtime_.budget());
    HG_RETURN_IF_ERROR(kept.Append(GatherRows(store_.rows(), order, variables)));
    store_ = std::move(kept);
    if (!partition_.empty()) {
      trim_at_ = std::max(kFirstPartitionedTrim, 4 * store_.size());
      return OkStatus();
    }
    // Trimming gets rarer, since ranking nodes may call the dictionary.
    trim_at_ = std::min(2 * trim_at_, 32 * kBatchRows);
    if (order.empty()) return OkStatus();
    const Term last = store_.rows().at(keys_[0].variable, order.size() - 1);
    const bool plain = last.kind == Kind::kString || (last.is_literal() && !HasText(last.kind));
    cutoff_ = plain ? last : Term{};
    return OkStatus();
  }

  // The first limit_ stored rows, in order. Each key after the first is ranked only for the rows
  // that the keys before it leave tied, which spares most of the lookups of names.
  StatusOr<Selection> Order() const {
    Reservation memory(runtime_.budget());
    HG_RETURN_IF_ERROR(memory.Resize(store_.size() * 3 * sizeof(RankedRow)));
    Buffer<RankedRow> ranked(store_.size());
    for (uint32_t row = 0; row < ranked.size(); ++row) ranked[row] = {0, row};
    std::vector<std::span<RankedRow>> ties;
    if (ranked.size() > 1 && limit_ > 0) ties.emplace_back(ranked);

    for (size_t key = 0; key < keys_.size() && !ties.empty(); ++key) {
      HG_RETURN_IF_ERROR(Rank(keys_[key], ties));
      if (key == 0 && partition_limit_ < ranked.size()) {
        HG_RETURN_IF_ERROR(KeepBestOfEachPartition(ranked));
        ties = {ranked};
      }
      std::vector<std::span<RankedRow>> still_tied;
      for (std::span<RankedRow> tie : ties) {
        if (tie.size() >= kBatchRows) HG_RETURN_IF_ERROR(runtime_.request().Check());
        tie = SelectFirst(tie, limit_ - (tie.data() - ranked.data()));
        std::sort(tie.begin(), tie.end());
        if (key + 1 < keys_.size()) FindTies(tie, still_tied);
      }
      ties = std::move(still_tied);
    }
    Selection order(std::min<uint64_t>(ranked.size(), limit_));
    for (size_t i = 0; i < order.size(); ++i) order[i] = ranked[i].row;
    return order;
  }

  Status Rank(const SortKey& key, std::span<const std::span<RankedRow>> ties) const {
    Selection rows;
    for (const std::span<RankedRow> tie : ties) {
      for (const RankedRow& entry : tie) rows.push_back(entry.row);
    }
    Column values = store_.rows().column(key.variable)->Gather(rows);
    if ((values.kinds() & KindBit(Kind::kNode)) != 0) {
      HG_ASSIGN_OR_RETURN(values, runtime_.evaluation.names.ToNames(runtime_.request(), values));
    }
    const Buffer<uint64_t> ranks = OrderRanks(values);
    const uint64_t* rank = ranks.data();
    for (const std::span<RankedRow> tie : ties) {
      for (RankedRow& entry : tie) entry.rank = key.descending ? ~*rank++ : *rank++;
    }
    // Unbound ranks lowest, so a descending key has it last already.
    if (!key.unbound_last || key.descending || values.uniform()) return OkStatus();
    size_t row = 0;
    for (const std::span<RankedRow> tie : ties) {
      for (RankedRow& entry : tie) {
        if (values.kind(row++) == Kind::kUnbound) entry.rank = UINT64_MAX;
      }
    }
    return OkStatus();
  }

  // Drops, in linear time, the rows that partition_limit_ others of their partition outrank.
  // `ranked` has every stored row, in order of arrival.
  Status KeepBestOfEachPartition(Buffer<RankedRow>& ranked) const {
    KeyTable partitions(partition_.size(), runtime_.budget());
    Buffer<uint32_t> numbers;
    HG_RETURN_IF_ERROR(
        partitions.Insert(ColumnsOf(store_.rows(), partition_), ranked.size(), numbers));
    std::vector<uint32_t> ends(partitions.size());
    for (const uint32_t number : numbers) ++ends[number];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    Buffer<RankedRow> grouped(ranked.size());
    for (const RankedRow& entry : ranked) grouped[ends[numbers[entry.row]]++] = entry;
    RankedRow* out = ranked.data();
    uint32_t begin = 0;
    for (const uint32_t end : ends) {
      const std::span<RankedRow> best = SelectFirst({grouped.data() + begin, end - begin},
                                                    std::max<uint64_t>(partition_limit_, 1));
      out = std::ranges::copy(best, out).out;
      begin = end;
    }
    ranked.resize(out - ranked.data());
    return OkStatus();
  }

  // The `wanted` best rows, and those that tie with the last of them, in any order.
  static std::span<RankedRow> SelectFirst(std::span<RankedRow> rows, uint64_t wanted) {
    if (wanted >= rows.size()) return rows;
    const auto last = rows.begin() + static_cast<ptrdiff_t>(wanted) - 1;
    std::nth_element(rows.begin(), last, rows.end());
    const auto tied = [rank = last->rank](const RankedRow& entry) { return entry.rank == rank; };
    return {rows.begin(), std::partition(last + 1, rows.end(), tied)};
  }

  static void FindTies(std::span<RankedRow> rows, std::vector<std::span<RankedRow>>& ties) {
    for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      while (end < rows.size() && rows[end].rank == rows[begin].rank) ++end;
      if (end - begin > 1) ties.push_back(rows.subspan(begin, end - begin));
    }
  }

  const StageSetup setup_;
  const Runtime& runtime_;
  const std::vector<SortKey>& keys_;
  const std::vector<Var>& partition_;
  const uint64_t limit_;
  const uint64_t partition_limit_;
  std::mutex mutex_;
  RowStore store_;
  size_t trim_at_ = partition_.empty() ? kBatchRows : kFirstPartitionedTrim;
  Term cutoff_;  // The first key of the worst row that is still wanted. Its text is in store_.
};

}  // namespace

StageOr MakeStage(const TopSort& sort, const StageSetup& setup) {
  return std::make_unique<SortStage>(sort, setup);
}

}  // namespace hopgraph
