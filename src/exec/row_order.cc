#include "exec/row_order.h"

#include <algorithm>
#include <numeric>

#include "base/interruptible_sort.h"
#include "base/sort.h"
#include "exec/batch_ops.h"
#include "exec/key_table.h"
#include "expr/ordering.h"

namespace hopgraph {
namespace {

// The rank is `high`, and the row `low`. So ties go by arrival, which makes the sort stable.
using RankedRow = WideKey;
using Tie = std::span<RankedRow>;

StatusOr<Column> ValuesOf(const RequestContext& request, const Column& column,
                          std::span<const Tie> ties) {
  size_t count = 0;
  for (const Tie tie : ties) count += tie.size();
  Column values;
  values.Reserve(count);
  values.RetainOwnersOf(column);
  Pace pace(&request);
  for (const Tie tie : ties) {
    for (const RankedRow& entry : tie) {
      HG_RETURN_IF_ERROR(pace.Step());
      values.Append(column[entry.low]);
    }
  }
  return values;
}

Status Rank(const EvaluationContext& evaluation, const Batch& batch, const SortKey& key,
            std::span<const Tie> ties) {
  HG_ASSIGN_OR_RETURN(Column values,
                      ValuesOf(evaluation.request, *batch.column(key.variable), ties));
  if ((values.kinds() & KindBit(Kind::kNode)) != 0) {
    HG_ASSIGN_OR_RETURN(values, evaluation.names.ToNames(evaluation.request, values));
  }
  HG_ASSIGN_OR_RETURN(const Buffer<uint64_t> ranks, OrderRanks(evaluation.request, values));
  const uint64_t* rank = ranks.data();
  for (const Tie tie : ties) {
    for (RankedRow& entry : tie) entry.high = key.descending ? ~*rank++ : *rank++;
  }
  // Unbound ranks lowest, so a descending key has it last already.
  if (!key.unbound_last || key.descending || values.uniform()) return OkStatus();
  size_t row = 0;
  for (const Tie tie : ties) {
    for (RankedRow& entry : tie) {
      if (values.kind(row++) == Kind::kUnbound) entry.high = UINT64_MAX;
    }
  }
  return OkStatus();
}

// The `wanted` best rows, and those that tie with the last of them, in any order.
Tie SelectFirst(Tie rows, uint64_t wanted) {
  if (wanted >= rows.size()) return rows;
  const auto last = rows.begin() + static_cast<ptrdiff_t>(wanted) - 1;
  std::ranges::nth_element(rows, last, {}, &RankedRow::high);
  const auto tied = [rank = last->high](const RankedRow& entry) { return entry.high == rank; };
  return {rows.begin(), std::partition(last + 1, rows.end(), tied)};
}

// Drops, in linear time, the rows that the limit's number of others in their partition outrank.
// `ranked` has every row of the batch, in order.
Status KeepBestOfEachPartition(const Batch& batch, const TopSort& sort, MemoryBudget& budget,
                               Buffer<RankedRow>& ranked) {
  KeyTable partitions(sort.partition.size(), budget);
  Buffer<uint32_t> numbers;
  HG_RETURN_IF_ERROR(partitions.Insert(ColumnsOf(batch, sort.partition), ranked.size(), numbers));
  std::vector<uint32_t> ends(partitions.size());
  for (const uint32_t number : numbers) ++ends[number];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  Buffer<RankedRow> grouped(ranked.size());
  for (const RankedRow& entry : ranked) grouped[ends[numbers[entry.low]]++] = entry;
  RankedRow* out = ranked.data();
  uint32_t begin = 0;
  for (const uint32_t end : ends) {
    const Tie best =
        SelectFirst({grouped.data() + begin, end - begin}, std::max<uint64_t>(*sort.limit, 1));
    out = std::ranges::copy(best, out).out;
    begin = end;
  }
  ranked.resize(out - ranked.data());
  return OkStatus();
}

void FindTies(Tie rows, std::vector<Tie>& ties) {
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    while (end < rows.size() && rows[end].high == rows[begin].high) ++end;
    if (end - begin > 1) ties.push_back(rows.subspan(begin, end - begin));
  }
}

}  // namespace

// Each key after the first is ranked only for the rows that the keys before it leave tied, which
// spares most of the lookups of names.
StatusOr<Selection> OrderRows(const EvaluationContext& evaluation, const Batch& rows,
                              const TopSort& sort) {
  MemoryBudget& budget = evaluation.request.budget();
  const bool partitioned = !sort.partition.empty();
  const uint64_t limit = partitioned ? UINT64_MAX : sort.limit.value_or(UINT64_MAX);
  Buffer<RankedRow> ranked(rows.rows);
  Pace pace(&evaluation.request);
  for (uint32_t row = 0; row < ranked.size(); ++row) {
    HG_RETURN_IF_ERROR(pace.Step());
    ranked[row] = {.low = row, .high = 0};
  }
  std::vector<Tie> ties;
  if (ranked.size() > 1 && limit > 0) ties.emplace_back(ranked);

  for (size_t key = 0; key < sort.keys.size() && !ties.empty(); ++key) {
    HG_RETURN_IF_ERROR(Rank(evaluation, rows, sort.keys[key], ties));
    if (key == 0 && partitioned && sort.limit.value_or(UINT64_MAX) < ranked.size()) {
      HG_RETURN_IF_ERROR(KeepBestOfEachPartition(rows, sort, budget, ranked));
      ties = {ranked};
    }
    std::vector<Tie> still_tied;
    for (Tie tie : ties) {
      HG_RETURN_IF_ERROR(pace.Step(tie.size()));
      tie = SelectFirst(tie, limit - (tie.data() - ranked.data()));
      HG_RETURN_IF_ERROR(SortWideKeys(evaluation.request, tie));
      if (key + 1 < sort.keys.size()) FindTies(tie, still_tied);
    }
    ties = std::move(still_tied);
  }
  Selection order(std::min<uint64_t>(ranked.size(), limit));
  for (size_t i = 0; i < order.size(); ++i) order[i] = static_cast<uint32_t>(ranked[i].low);
  return order;
}

}  // namespace hopgraph
