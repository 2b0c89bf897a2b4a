#include "exec/run_merger.h"

#include "expr/ordering.h"

namespace hopgraph {

RunMerger::RunMerger(const SpillContext& context,
                     std::span<const std::unique_ptr<SpilledRows>> runs, std::vector<SortKey> keys,
                     Var first_name, std::vector<Var> variables)
    : piece_bytes_(context.piece_bytes()),
      keys_(std::move(keys)),
      first_name_(first_name),
      variables_(std::move(variables)),
      memory_(context.budget()) {
  for (const auto& run : runs)
    cursors_.push_back({.run = run.get(), .keys = std::vector<Term>(keys_.size())});
}

StatusOr<Batch> RunMerger::Next() {
  if (!std::exchange(started_, true)) HG_RETURN_IF_ERROR(Start());
  std::vector<Column> columns(variables_.size());
  Buffer<uint64_t> weights;
  bool weighted = false;
  for (size_t text_bytes = 0;
       !heap_.empty() && weights.size() < kBatchRows && text_bytes < 8 * piece_bytes_;) {
    Cursor& cursor = *heap_[0];
    for (size_t i = 0; i < columns.size(); ++i) {
      const Term term = cursor.piece.at(variables_[i], cursor.row);
      text_bytes += TextBytes(term);
      columns[i].AppendCopy(term);
    }
    weights.push_back(cursor.piece.weight(cursor.row));
    weighted |= weights.back() != 1;
    HG_ASSIGN_OR_RETURN(const bool more, Advance(cursor));
    if (!more) {
      heap_[0] = heap_.back();
      heap_.pop_back();
    }
    SiftDown(0);
  }
  Batch batch{.rows = weights.size()};
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].Is(Kind::kUnbound)) batch.Set(variables_[i], Share(std::move(columns[i])));
  }
  if (weighted) batch.weights = std::make_shared<const Buffer<uint64_t>>(std::move(weights));
  return batch;
}

Status RunMerger::Drain(absl::FunctionRef<Status(const Batch&)> consume) {
  while (true) {
    HG_ASSIGN_OR_RETURN(const Batch batch, Next());
    if (batch.rows == 0) return OkStatus();
    HG_RETURN_IF_ERROR(consume(batch));
  }
}

Status RunMerger::Start() {
  HG_RETURN_IF_ERROR(memory_.Resize(2 * cursors_.size() * piece_bytes_));
  for (Cursor& cursor : cursors_) {
    HG_ASSIGN_OR_RETURN(const bool more, Advance(cursor));
    if (more) heap_.push_back(&cursor);
  }
  for (size_t index = heap_.size() / 2; index-- > 0;) SiftDown(index);
  return OkStatus();
}

StatusOr<bool> RunMerger::Advance(Cursor& cursor) const {
  if (++cursor.row >= cursor.piece.rows) {
    if (cursor.next_piece == cursor.run->pieces()) return false;
    HG_ASSIGN_OR_RETURN(cursor.piece, cursor.run->Read(cursor.next_piece++));
    cursor.row = 0;
  }
  for (Var i = 0; i < keys_.size(); ++i) {
    const Term key = cursor.piece.at(keys_[i].variable, cursor.row);
    cursor.keys[i] = key.kind == Kind::kNode ? cursor.piece.at(first_name_ + i, cursor.row) : key;
  }
  return true;
}

bool RunMerger::Precedes(const Cursor* a, const Cursor* b) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Term left = a->keys[i];
    const Term right = b->keys[i];
    if (keys_[i].unbound_last && left.bound() != right.bound()) return left.bound();
    const std::weak_ordering order = CompareForOrder(left, right);
    if (order != 0) return (order < 0) != keys_[i].descending;
  }
  return a < b;
}

void RunMerger::SiftDown(size_t index) {
  for (size_t child = 2 * index + 1; child < heap_.size(); child = 2 * index + 1) {
    if (child + 1 < heap_.size() && Precedes(heap_[child + 1], heap_[child])) ++child;
    if (Precedes(heap_[index], heap_[child])) return;
    std::swap(heap_[index], heap_[child]);
    index = child;
  }
}

}  // namespace hopgraph
