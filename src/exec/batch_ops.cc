#include "exec/batch_ops.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace hopgraph {
namespace {

bool IsIdentity(std::span<const uint32_t> rows, size_t size) {
  if (rows.size() != size) return false;
  uint32_t difference = 0;
  for (uint32_t i = 0; i < size; ++i) difference |= rows[i] ^ i;
  return difference == 0;
}

}  // namespace

Batch Keep(const Batch& batch, std::span<const Var> variables) {
  Batch kept{.rows = batch.rows, .weights = batch.weights};
  kept.columns.resize(batch.columns.size());
  for (const Var variable : variables) {
    if (batch.column(variable) != nullptr) kept.columns[variable] = batch.columns[variable];
  }
  return kept;
}

Batch GatherRows(const Batch& batch, std::span<const uint32_t> rows,
                 std::span<const Var> variables) {
  if (IsIdentity(rows, batch.rows)) return Keep(batch, variables);
  Batch gathered{.rows = rows.size()};
  gathered.columns.resize(batch.columns.size());
  for (const Var variable : variables) {
    if (const Column* column = batch.column(variable)) {
      gathered.columns[variable] = Share(column->Gather(rows));
    }
  }
  if (batch.weights) {
    auto weights = std::make_shared<Buffer<uint64_t>>(rows.size());
    std::ranges::transform(rows, weights->begin(),
                           [&](uint32_t row) { return (*batch.weights)[row]; });
    gathered.weights = std::move(weights);
  }
  return gathered;
}

Status ForEachSlice(const Batch& batch, size_t rows,
                    absl::FunctionRef<Status(const Batch&)> consume) {
  if (batch.rows <= rows) return consume(batch);
  const std::vector<Var> variables = VariablesOf(batch);
  for (size_t begin = 0; begin < batch.rows; begin += rows) {
    HG_RETURN_IF_ERROR(
        consume(GatherRows(batch, RowRange(begin, std::min(batch.rows, begin + rows)), variables)));
  }
  return OkStatus();
}

std::vector<Var> VariablesOf(const Batch& batch) {
  std::vector<Var> variables;
  for (Var variable = 0; variable < batch.columns.size(); ++variable) {
    if (batch.columns[variable]) variables.push_back(variable);
  }
  return variables;
}

ColumnPtr ColumnOf(const Batch& batch, const Operand& operand) {
  const Var* variable = std::get_if<Var>(&operand);
  if (variable == nullptr) return Share(Column::Repeat(std::get<OwnedTerm>(operand), batch.rows));
  if (batch.column(*variable) != nullptr) return batch.columns[*variable];
  return Share(Column::Repeat({}, batch.rows));
}

std::vector<ColumnPtr> ColumnsOf(const Batch& batch, std::span<const Var> variables) {
  std::vector<ColumnPtr> columns;
  columns.reserve(variables.size());
  for (const Var variable : variables) columns.push_back(ColumnOf(batch, variable));
  return columns;
}

Status MultiplyWeights(Batch& batch, Buffer<uint64_t> factors) {
  if (batch.weights) {
    bool overflow = false;
    for (size_t row = 0; row < batch.rows; ++row) {
      int64_t product = 0;
      overflow |= __builtin_mul_overflow(factors[row], (*batch.weights)[row], &product);
      factors[row] = product;
    }
    if (overflow) return ResourceExhausted("the query has more than 2^63 intermediate rows");
  } else if (std::ranges::all_of(factors, [](uint64_t factor) { return factor == 1; })) {
    return OkStatus();
  }
  batch.weights = std::make_shared<const Buffer<uint64_t>>(std::move(factors));
  return OkStatus();
}

Status Flatten(const Batch& batch, const RequestContext& request,
               absl::FunctionRef<Status(const Batch&)> consume) {
  if (!batch.weights) return consume(batch);
  const Batch unweighted{.rows = batch.rows, .columns = batch.columns};
  const std::vector<Var> variables = VariablesOf(batch);
  Selection rows;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    for (uint64_t left = batch.weight(row); left > 0;) {
      const size_t count = std::min<uint64_t>(left, kBatchRows - rows.size());
      std::fill_n(rows.extend(count), count, row);
      left -= count;
      if (rows.size() < kBatchRows) continue;
      HG_RETURN_IF_ERROR(request.Check());
      HG_RETURN_IF_ERROR(consume(GatherRows(unweighted, rows, variables)));
      rows.clear();
    }
  }
  return rows.empty() ? OkStatus() : consume(GatherRows(unweighted, rows, variables));
}

Selection RowRange(size_t begin, size_t end) {
  Selection rows(end - begin);
  std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(begin));
  return rows;
}

ColumnPtr RowNumbers(uint64_t first, size_t count) {
  Buffer<uint64_t> payloads(count);
  std::iota(payloads.begin(), payloads.end(), Term::Integer(static_cast<int64_t>(first)).payload);
  return Share(Column(Kind::kInteger, std::move(payloads)));
}

Status ForEachRun(const Site& site, size_t rows,
                  absl::FunctionRef<Status(size_t begin, size_t end)> emit) {
  const auto run = [&](size_t index) {
    HG_RETURN_IF_ERROR(site.runtime.request().Check());
    return emit(index * kBatchRows, std::min(rows, (index + 1) * kBatchRows));
  };
  const size_t runs = (rows + kBatchRows - 1) / kBatchRows;
  if (site.parallel && runs > 1) return ParallelFor(runs, run);
  for (size_t index = 0; index < runs; ++index) HG_RETURN_IF_ERROR(run(index));
  return OkStatus();
}

Status Fanout::Push(const Batch& batch) {
  HG_RETURN_IF_ERROR(site_.runtime.request().Check());
  if (helpers_.failed()) return helpers_.Wait();
  if (batch.rows == 0) return OkStatus();
  // Waking a thread costs more than a small batch does.
  if (!site_.parallel || batch.rows < kBatchRows / 2 ||
      (draining_ == 0 && !TaskGroup::HelperIdle())) {
    return next_.Push(batch);
  }
  std::unique_lock lock(mutex_);
  queue_.push_back(batch);
  const bool several = queue_.size() > 1;
  lock.unlock();
  if (several && TaskGroup::HelperIdle()) {
    ++draining_;
    const auto drain = [this] {
      Status status = Drain();
      --draining_;
      return status;
    };
    if (!helpers_.TryRun(drain)) --draining_;
  }
  const std::optional<Batch> own = Take(draining_ + 1);
  return own ? next_.Push(*own) : OkStatus();
}

Status Fanout::Wait() {
  HG_RETURN_IF_ERROR(Drain());
  return helpers_.Wait();
}

std::optional<Batch> Fanout::Take(size_t kept) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() <= kept) return std::nullopt;
  Batch batch = std::move(queue_.front());
  queue_.erase(queue_.begin());
  return batch;
}

Status Fanout::Drain() {
  while (const std::optional<Batch> batch = Take(0)) HG_RETURN_IF_ERROR(next_.Push(*batch));
  return OkStatus();
}

}  // namespace hopgraph
