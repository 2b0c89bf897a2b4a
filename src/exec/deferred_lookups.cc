#include "exec/deferred_lookups.h"

#include <algorithm>

#include "exec/batch_ops.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

// Other work evicts too, so a few evictions show nothing.
constexpr uint64_t kFewEvictions = 64;

// A sort would order nodes by name. These integers order them as blocks do.
ColumnPtr StorageRanks(const Column& keys) {
  Buffer<uint64_t> ranks(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    const NodeId node = keys.kind(row) == Kind::kNode ? keys[row].payload : 0;
    ranks[row] = Term::Integer(static_cast<int64_t>(node >> 1)).payload;
  }
  return Share(Column(Kind::kInteger, std::move(ranks)));
}

}  // namespace

void DeferredLookups::Count(uint64_t evicted, const ListReader& reader, const Operand& key) {
  const Var* variable = std::get_if<Var>(&key);
  // A limit or a cutoff further on needs the first rows soon.
  if (variable == nullptr || !setup_.site.parallel || setup_.site.cutoff != nullptr) return;
  const std::lock_guard lock(mutex_);
  evicted_ += evicted;
  if (started_ || evicted_ < kFewEvictions + 2 * reader.block_count()) return;
  key_ = *variable;
  carried_ = (VarSet(inputs_) | VarSet(setup_.step.outputs)).List();
  sorter_.emplace(setup_, TopSort{.keys = {{carried_.back() + 1}}}, carried_);
  started_ = true;
}

Status DeferredLookups::Add(const Batch& batch) {
  return ForEachCopyableSlice(batch, setup_.site.runtime.budget(), [&](const Batch& slice) {
    Batch ranked = Keep(slice, carried_);
    ranked.Set(carried_.back() + 1, StorageRanks(*ColumnOf(slice, key_)));
    const std::lock_guard lock(mutex_);
    return sorter_->Add(ranked);
  });
}

Status DeferredLookups::Drain(Sink& stage) {
  if (!sorter_) return OkStatus();
  HG_RETURN_IF_ERROR(sorter_->Seal());
  Fanout output(setup_.site, stage);
  while (true) {
    HG_ASSIGN_OR_RETURN(const Batch batch, sorter_->Next());
    if (batch.rows == 0) break;
    HG_RETURN_IF_ERROR(output.Push(Keep(batch, carried_)));
  }
  HG_RETURN_IF_ERROR(output.Wait());
  sorter_.reset();
  return OkStatus();
}

}  // namespace hopgraph
