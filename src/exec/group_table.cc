#include "exec/group_table.h"

#include <algorithm>
#include <numeric>

#include "exec/batch_ops.h"

namespace hopgraph {
namespace {

// Group numbers as a column, so that they can be part of a key.
ColumnPtr GroupColumn(std::span<const uint32_t> groups) {
  Buffer<uint64_t> payloads(groups.size());
  std::ranges::copy(groups, payloads.begin());
  return Share(Column(Kind::kNode, std::move(payloads)));
}

std::vector<ColumnPtr> BorrowKeys(const KeyTable& table, size_t width) {
  std::vector<ColumnPtr> columns;
  for (size_t part = 0; part < width; ++part) columns.push_back(Borrow(table.keys(part)));
  return columns;
}

}  // namespace

GroupTable::GroupTable(const Group& group, const StageSetup& setup)
    : group_(group),
      setup_(setup),
      keys_(group.keys.size(), setup.site.runtime.budget()),
      memory_(setup.site.runtime.budget()) {
  const Runtime& runtime = setup.site.runtime;
  aggregates_.reserve(group.aggregates.size());
  for (const Aggregate& aggregate : group.aggregates) {
    aggregates_.push_back({Accumulator::Make(aggregate, runtime.evaluation),
                           KeyTable(TupleWidth(aggregate), runtime.budget())});
  }
}

size_t GroupTable::bytes() const {
  size_t bytes = keys_.bytes() + memory_.bytes();
  for (const AggregateState& state : aggregates_) bytes += state.tuples.bytes();
  return bytes;
}

Status GroupTable::Add(const Batch& batch) {
  HG_RETURN_IF_ERROR(keys_.Insert(ColumnsOf(batch, group_.keys), batch.rows, groups_));
  ResizeAccumulators();
  return AddTo(groups_, batch);
}

Status GroupTable::AddTo(std::span<const uint32_t> groups, const Batch& batch) {
  for (size_t i = 0; i < aggregates_.size(); ++i) {
    const Aggregate& aggregate = group_.aggregates[i];
    std::vector<ColumnPtr> arguments = ColumnsOf(batch, aggregate.arguments);
    if (!aggregate.distinct) {
      HG_RETURN_IF_ERROR(Accumulate(i, groups, arguments, WeightsOf(batch)));
      continue;
    }
    if (keyed()) arguments.push_back(GroupColumn(groups));
    HG_RETURN_IF_ERROR(AddTuples(i, {.rows = batch.rows, .columns = std::move(arguments)}));
  }
  return Charge();
}

Status GroupTable::Merge(const GroupTable& other, bool last) {
  // Numbers all the keys of `from`, after `adjust` has seen them.
  const auto absorb = [&](KeyTable& into, const KeyTable& from, size_t width, auto adjust,
                          Buffer<uint32_t>& numbers) {
    if (last && !into.is_array()) {
      std::vector<ColumnPtr> keys = BorrowKeys(from, width);
      adjust(keys);
      return into.InsertLast(keys, from.size(), numbers);
    }
    return ForEachRunOf(from, [&](const Batch& run) {
      std::vector<ColumnPtr> keys = run.columns;
      adjust(keys);
      HG_RETURN_IF_ERROR(into.Insert(keys, run.rows, scratch_));
      numbers.append(scratch_);
      return OkStatus();
    });
  };
  Buffer<uint32_t> renumbered;
  HG_RETURN_IF_ERROR(absorb(
      keys_, other.keys_, group_.keys.size(), [](auto&) {}, renumbered));
  ResizeAccumulators();
  const auto renumber = [&](std::vector<ColumnPtr>& tuples) {
    if (!keyed()) return;
    groups_.clear();
    for (const uint64_t number : tuples.back()->payloads()) groups_.push_back(renumbered[number]);
    tuples.back() = GroupColumn(groups_);
  };
  for (size_t i = 0; i < aggregates_.size(); ++i) {
    const AggregateState& from = other.aggregates_[i];
    HG_RETURN_IF_ERROR(aggregates_[i].accumulator->Merge(*from.accumulator, renumbered));
    Buffer<uint32_t> unused;
    HG_RETURN_IF_ERROR(absorb(aggregates_[i].tuples, from.tuples, TupleWidth(group_.aggregates[i]),
                              renumber, unused));
  }
  return Charge();
}

Status GroupTable::Freeze() {
  for (size_t i = 0; i < aggregates_.size(); ++i) {
    const Aggregate& aggregate = group_.aggregates[i];
    if (aggregate.op == AggregateOp::kGroupConcat) HG_RETURN_IF_ERROR(SpillConcat(i));
    if (!aggregate.distinct) continue;
    AggregateState& state = aggregates_[i];
    std::vector<Var> parts(TupleWidth(aggregate));
    std::iota(parts.begin(), parts.end(), 0);
    const KeyTable tuples =
        std::exchange(state.tuples, KeyTable(parts.size(), setup_.site.runtime.budget()));
    state.spilled_tuples = std::make_unique<DistinctRows>(SpillContext(setup_), parts, parts);
    HG_RETURN_IF_ERROR(ForEachRunOf(tuples, [&](const Batch& run) { return AddTuples(i, run); }));
  }
  return Charge();
}

// The text so far becomes each group's first value.
Status GroupTable::SpillConcat(size_t index) {
  constexpr size_t kGroupsAtOnce = 16;
  const Aggregate& aggregate = group_.aggregates[index];
  AggregateState& state = aggregates_[index];
  state.spilled_concat = std::make_unique<SpilledConcat>(aggregate, setup_, keys_.size());
  for (size_t begin = 0; !aggregate.distinct && begin < keys_.size(); begin += kGroupsAtOnce) {
    const size_t end = std::min(keys_.size(), begin + kGroupsAtOnce);
    HG_ASSIGN_OR_RETURN(const Column texts, state.accumulator->Results(begin, end));
    HG_RETURN_IF_ERROR(state.spilled_concat->Add(RowRange(begin, end), texts, {}));
  }
  state.accumulator = Accumulator::Make(aggregate, setup_.site.runtime.evaluation);
  return Charge();
}

Status GroupTable::Emit() {
  HG_RETURN_IF_ERROR(Complete());
  if (std::ranges::all_of(aggregates_,
                          [](const AggregateState& state) { return !state.spilled_concat; })) {
    return ForEachRun(setup_.site, keys_.size(),
                      [this](size_t begin, size_t end) { return EmitRun(begin, end); });
  }
  for (size_t begin = 0, end = 0; begin < keys_.size(); begin = end) {
    end = std::min(keys_.size(), begin + kBatchRows);
    for (const AggregateState& state : aggregates_) {
      if (state.spilled_concat) end = state.spilled_concat->EndOfRun(begin, end);
    }
    HG_RETURN_IF_ERROR(EmitRun(begin, end));
  }
  return OkStatus();
}

Status GroupTable::Complete() {
  if (!keyed()) {
    HG_RETURN_IF_ERROR(keys_.Insert({}, 1, groups_));
    ResizeAccumulators();
  }
  for (size_t i = 0; i < aggregates_.size(); ++i) {
    AggregateState& state = aggregates_[i];
    const auto accumulate = [&](const Batch& tuples) { return AccumulateTuples(i, tuples); };
    HG_RETURN_IF_ERROR(ForEachRunOf(state.tuples, accumulate));
    state.tuples = KeyTable(0, setup_.site.runtime.budget());
    if (state.spilled_tuples) {
      HG_RETURN_IF_ERROR(
          state.spilled_tuples->Finish(/*in_order=*/state.spilled_concat != nullptr, accumulate));
      state.spilled_tuples.reset();
    }
    if (state.spilled_concat) HG_RETURN_IF_ERROR(state.spilled_concat->Seal());
  }
  return OkStatus();
}

Status GroupTable::EmitRun(size_t begin, size_t end) {
  Batch batch{.rows = end - begin};
  const std::vector<ColumnPtr> keys = keys_.KeysBetween(begin, end);
  for (size_t i = 0; i < keys.size(); ++i) batch.Set(group_.keys[i], keys[i]);
  for (size_t i = 0; i < aggregates_.size(); ++i) {
    const AggregateState& state = aggregates_[i];
    HG_ASSIGN_OR_RETURN(Column results, state.spilled_concat
                                            ? state.spilled_concat->Results(begin, end)
                                            : state.accumulator->Results(begin, end));
    batch.Set(group_.aggregates[i].result, Share(std::move(results)));
  }
  return setup_.next.Push(Keep(batch, setup_.step.outputs));
}

void GroupTable::ResizeAccumulators() {
  for (const AggregateState& state : aggregates_) state.accumulator->Resize(keys_.size());
}

Status GroupTable::Accumulate(size_t index, std::span<const uint32_t> groups,
                              std::span<const ColumnPtr> arguments,
                              std::span<const uint64_t> weights) {
  const Aggregate& aggregate = group_.aggregates[index];
  const AggregateState& state = aggregates_[index];
  if (state.spilled_concat) return state.spilled_concat->Add(groups, *arguments[0], weights);
  const bool counts_rows = aggregate.whole_row || aggregate.arguments.empty();
  return state.accumulator->Add(groups, counts_rows ? nullptr : arguments[0].get(), weights);
}

Status GroupTable::AddTuples(size_t index, const Batch& tuples) {
  AggregateState& state = aggregates_[index];
  if (!state.spilled_tuples) return state.tuples.Insert(tuples.columns, tuples.rows, scratch_);
  HG_ASSIGN_OR_RETURN(const Selection fresh, state.spilled_tuples->Add(tuples));
  if (fresh.empty()) return OkStatus();
  return AccumulateTuples(index, GatherRows(tuples, fresh, VariablesOf(tuples)));
}

Status GroupTable::AccumulateTuples(size_t index, const Batch& tuples) {
  const auto group_part = static_cast<Var>(group_.aggregates[index].arguments.size());
  scratch_.assign(tuples.rows, 0);
  if (keyed()) std::ranges::copy(tuples.column(group_part)->payloads(), scratch_.begin());
  const ColumnPtr values = ColumnOf(tuples, Var{0});
  HG_RETURN_IF_ERROR(Accumulate(index, scratch_, {&values, 1}, {}));
  return Charge();
}

Status GroupTable::ForEachRunOf(const KeyTable& table,
                                absl::FunctionRef<Status(const Batch&)> visit) const {
  for (size_t begin = 0; begin < table.size(); begin += kBatchRows) {
    HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
    const size_t end = std::min(table.size(), begin + kBatchRows);
    HG_RETURN_IF_ERROR(visit({.rows = end - begin, .columns = table.KeysBetween(begin, end)}));
  }
  return OkStatus();
}

Status GroupTable::Charge() {
  size_t bytes = 0;
  for (const AggregateState& state : aggregates_) bytes += state.accumulator->bytes();
  return memory_.Resize(bytes);
}

}  // namespace hopgraph
