#include "exec/spilled_concat.h"

#include "exec/batch_ops.h"
#include "expr/accumulator.h"

namespace hopgraph {
namespace {

constexpr Var kConcatGroup = 0;
constexpr Var kConcatValue = 1;
constexpr size_t kGuessedTextBytes = 48;  // Of a node or a number.

}  // namespace

SpilledConcat::SpilledConcat(const Aggregate& aggregate, const StageSetup& setup, size_t groups)
    : aggregate_(aggregate),
      evaluation_(setup.site.runtime.evaluation),
      run_bytes_(8 * SpillContext(setup).piece_bytes()),
      values_(setup, {.keys = {{kConcatGroup}}}, {kConcatValue}),
      sizes_(groups) {}

Status SpilledConcat::Add(std::span<const uint32_t> groups, const Column& values,
                          std::span<const uint64_t> weights) {
  Batch batch{.rows = groups.size()};
  if (!weights.empty()) {
    auto copy = std::make_shared<Buffer<uint64_t>>();
    copy->append(weights);
    batch.weights = std::move(copy);
  }
  Buffer<uint64_t> numbers(batch.rows);
  for (size_t row = 0; row < batch.rows; ++row) {
    numbers[row] = Term::Integer(groups[row]).payload;
    const size_t bytes =
        HasText(values.kind(row)) ? values[row].text().value().size() : kGuessedTextBytes;
    sizes_[groups[row]] += static_cast<float>(bytes + aggregate_.separator.size()) *
                           static_cast<float>(batch.weight(row));
  }
  batch.Set(kConcatGroup, Share(Column(Kind::kInteger, std::move(numbers))));
  batch.Set(kConcatValue, Borrow(values));
  return values_.Add(batch);
}

size_t SpilledConcat::EndOfRun(size_t begin, size_t end) const {
  for (float bytes = 0; begin < end && bytes < static_cast<float>(run_bytes_);)
    bytes += sizes_[begin++];
  return begin;
}

StatusOr<Column> SpilledConcat::Results(size_t begin, size_t end) {
  const std::unique_ptr<Accumulator> texts = Accumulator::Make(aggregate_, evaluation_);
  texts->Resize(end - begin);
  Reservation memory(evaluation_.request.budget());
  HG_RETURN_IF_ERROR(values_.TakeBelow(end, [&](const Batch& batch) {
    Buffer<uint32_t> groups(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      groups[row] = static_cast<uint32_t>(batch.at(kConcatGroup, row).signed_value() - begin);
    }
    HG_RETURN_IF_ERROR(texts->Add(groups, ColumnOf(batch, kConcatValue).get(), WeightsOf(batch)));
    return memory.Resize(texts->bytes());
  }));
  return texts->Results(0, end - begin);
}

}  // namespace hopgraph
