#include "exec/sorter.h"

#include <algorithm>
#include <bit>

#include "exec/batch_ops.h"
#include "exec/row_order.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

std::vector<Var> WithKeys(const TopSort& sort, std::span<const Var> outputs) {
  VarSet variables(outputs);
  for (const SortKey& key : sort.keys) variables.Add(key.variable);
  return (variables | VarSet(sort.partition)).List();
}

}  // namespace

Sorter::Sorter(const StageSetup& setup, TopSort sort, std::vector<Var> outputs)
    : evaluation_(setup.site.runtime.evaluation),
      context_(setup),
      sort_(std::move(sort)),
      outputs_(std::move(outputs)),
      variables_(WithKeys(sort_, outputs_)),
      first_name_(variables_.back() + 1),
      store_(variables_, context_.budget()),
      room_(context_.budget()) {}

Status Sorter::Add(const Batch& batch) {
  HG_RETURN_IF_ERROR(store_.Append(batch));
  HG_RETURN_IF_ERROR(MeasureNames(batch));
  if (room_.Resize(RoomToSort()).ok() &&
      !Crowded(context_.budget(), store_.bytes() + room_.bytes() / 2))
    return OkStatus();
  if (worth_trimming()) {
    const size_t before = store_.size();
    HG_RETURN_IF_ERROR(Trim());
    if (store_.size() <= before / 2) return OkStatus();
  }
  return WriteRun();
}

Status Sorter::Trim() {
  HG_ASSIGN_OR_RETURN(const Selection order, OrderRows(evaluation_, store_.rows(), sort_));
  RowStore kept(variables_, context_.budget());
  HG_RETURN_IF_ERROR(kept.Append(GatherRows(store_.rows(), order, variables_)));
  store_ = std::move(kept);
  room_.ForceResize(std::min(room_.bytes(), RoomToSort()));
  return OkStatus();
}

Status Sorter::Seal() {
  if (runs_.empty()) {
    HG_ASSIGN_OR_RETURN(order_, OrderRows(evaluation_, store_.rows(), sort_));
    room_.ForceResize(order_.capacity() * sizeof(uint32_t));
    return OkStatus();
  }
  if (store_.size() > 0) HG_RETURN_IF_ERROR(WriteRun());
  while (runs_.size() > RunMerger::kMaxRuns) HG_RETURN_IF_ERROR(MergeRuns());
  VarSet wanted(outputs_);
  wanted.Add(sort_.keys[0].variable);
  merger_.emplace(context_, runs_, sort_.keys, first_name_, wanted.List());
  return OkStatus();
}

StatusOr<Batch> Sorter::Next() {
  HG_RETURN_IF_ERROR(context_.request.Check());
  if (merger_) {
    if (sort_.limit && sort_.partition.empty() && position_ >= *sort_.limit) return Batch();
    HG_ASSIGN_OR_RETURN(Batch batch, merger_->Next());
    position_ += batch.rows;
    return batch;
  }
  const size_t begin = std::exchange(position_, std::min(order_.size(), position_ + kBatchRows));
  return GatherRows(store_.rows(), {order_.data() + begin, position_ - begin}, variables_);
}

Status Sorter::TakeBelow(uint64_t end, absl::FunctionRef<Status(const Batch&)> consume) {
  const uint64_t bound = Term::Integer(static_cast<int64_t>(end)).payload;
  while (true) {
    if (taken_ == current_.rows) {
      HG_ASSIGN_OR_RETURN(current_, Next());
      taken_ = 0;
      if (current_.rows == 0) return OkStatus();
    }
    const std::span<const uint64_t> keys = current_.column(sort_.keys[0].variable)->payloads();
    const size_t below = std::ranges::lower_bound(keys, bound) - keys.begin();
    if (below <= taken_) return OkStatus();
    const Selection rows = RowRange(std::exchange(taken_, below), below);
    HG_RETURN_IF_ERROR(consume(GatherRows(current_, rows, variables_)));
  }
}

// Samples ever more rarely, since a name may cost a call.
Status Sorter::MeasureNames(const Batch& batch) {
  if (!std::has_single_bit(++batches_)) return OkStatus();
  for (const SortKey& key : sort_.keys) {
    const Term sample = batch.at(key.variable, 0);
    if (sample.kind != Kind::kNode || store_.size() < kBatchRows / 2) continue;
    HG_ASSIGN_OR_RETURN(
        const Column name,
        evaluation_.names.ToNames(context_.request, Column::Repeat(OwnedTerm(sample), 1)));
    name_bytes_ = std::max(name_bytes_, name[0].text().footprint());
  }
  return OkStatus();
}

size_t Sorter::RoomToSort() const {
  constexpr size_t kRankBytes = 40;
  constexpr size_t kComparedBytes = 32;  // For values that their payloads do not order.
  constexpr size_t kParsedBytes = 128;
  size_t row_bytes = kRankBytes;
  for (const SortKey& key : sort_.keys) {
    const Column& column = *store_.rows().column(key.variable);
    if (!column.uniform() || column.Is(Kind::kTyped)) {
      row_bytes += kComparedBytes + std::max(kParsedBytes, name_bytes_);
    } else if (column.Is(Kind::kNode)) {
      row_bytes += kComparedBytes + name_bytes_;
    } else if (!column.empty() && HasText(column.kind(0))) {
      row_bytes += kComparedBytes;
    }
  }
  return store_.size() * row_bytes;
}

// A run holds the names of its keys, so that the merge needs no dictionary.
Status Sorter::WriteRun() {
  Batch rows = store_.rows();
  Batch named = rows;
  for (Var i = 0; i < sort_.keys.size(); ++i) {
    const Column& column = *rows.column(sort_.keys[i].variable);
    if ((column.kinds() & KindBit(Kind::kNode)) == 0) continue;
    HG_ASSIGN_OR_RETURN(Column names, evaluation_.names.ToNames(context_.request, column));
    rows.Set(first_name_ + i, Share(std::move(names)));
    named.Set(sort_.keys[i].variable, rows.columns[first_name_ + i]);
  }
  HG_ASSIGN_OR_RETURN(const Selection order, OrderRows(evaluation_, named, sort_));
  if (!file_) file_ = std::make_shared<SpillFile>(context_);
  const std::vector<Var> variables = RunVariables();
  SpilledRows& run = *runs_.emplace_back(std::make_unique<SpilledRows>(file_, variables));
  for (size_t begin = 0; begin < order.size(); begin += kBatchRows) {
    const size_t count = std::min(kBatchRows, order.size() - begin);
    HG_RETURN_IF_ERROR(run.Append(GatherRows(rows, {order.data() + begin, count}, variables)));
  }
  store_ = RowStore(variables_, context_.budget());
  room_.ForceResize(0);
  return run.Flush();
}

Status Sorter::MergeRuns() {
  file_ = std::make_shared<SpillFile>(context_);
  std::vector<std::unique_ptr<SpilledRows>> merged;
  for (size_t begin = 0; begin < runs_.size(); begin += RunMerger::kMaxRuns) {
    const size_t count = std::min(RunMerger::kMaxRuns, runs_.size() - begin);
    SpilledRows& run = *merged.emplace_back(std::make_unique<SpilledRows>(file_, RunVariables()));
    RunMerger merger(context_, std::span(runs_).subspan(begin, count), sort_.keys, first_name_,
                     RunVariables());
    HG_RETURN_IF_ERROR(merger.Drain([&](const Batch& batch) { return run.Append(batch); }));
    HG_RETURN_IF_ERROR(run.Flush());
  }
  runs_ = std::move(merged);
  return OkStatus();
}

std::vector<Var> Sorter::RunVariables() const {
  std::vector<Var> variables = variables_;
  for (Var i = 0; i < sort_.keys.size(); ++i) variables.push_back(first_name_ + i);
  return variables;
}

}  // namespace hopgraph
