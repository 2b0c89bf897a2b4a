#include "exec/expansion.h"

#include <algorithm>

#include "exec/list_readers.h"

namespace hopgraph {
namespace {

bool Reads(const Step& step, Var variable) {
  return std::ranges::binary_search(step.outputs, variable);
}

}  // namespace

Expansion::Expansion(const Batch& input, const ListRoles& roles, const StageSetup& setup)
    : input_(input), roles_(roles), setup_(setup), output_(setup) {
  Assign(kKey, *roles.key);
  Assign(kTarget, *roles.target);
  if (roles.extra != nullptr) Assign(kExtra, *roles.extra);
  if (positions_[kExtra].bound || roles.graphs != nullptr) {
    positions_[kExtra].collected = checked_ = true;
  }
  if (roles.merge_graphs) {
    positions_[kKey].collected = !positions_[kKey].bound;
    positions_[kTarget].collected = true;
  }
  counted_ = !positions_[kTarget].collected && !positions_[kExtra].collected;
  uses_rows_ = checked_ || input.weights ||
               std::ranges::any_of(setup.step.outputs,
                                   [&](Var variable) { return input.column(variable) != nullptr; });
}

void Expansion::Assign(Position position, const Operand& operand) {
  Role& role = positions_[position];
  const Var* variable = std::get_if<Var>(&operand);
  if (variable == nullptr || input_.column(*variable) != nullptr) {
    role.bound = ColumnOf(input_, operand);
    return;
  }
  const std::array<const Operand*, 2> earlier = {roles_.key, roles_.target};
  for (const Position other : {kKey, kTarget}) {
    if (other >= position || *earlier[other] != operand) continue;
    role.same_as = other;
    role.collected = positions_[other].collected = checked_ = true;
    return;
  }
  if (Reads(setup_.step, *variable)) {
    role.output = *variable;
    role.collected = true;
  }
}

void Expansion::SetOwner(Column::Owner owner) {
  if (size_ > 0) {
    for (Role& role : positions_) {
      if (role.collected) role.values.Retain(owner_);
    }
  }
  owner_ = std::move(owner);
}

inline void Expansion::AddRows(uint32_t row, size_t count) {
  if (uses_rows_) std::fill_n(rows_.extend(count), count, row);
  size_ += count;
}

inline Status Expansion::Collect(uint32_t row, const ListBatch& block, Term key, uint32_t begin,
                                 uint32_t end) {
  const size_t count = counted_ ? 1 : end - begin;
  if (counted_) counts_.push_back(end - begin);
  auto& [keys, targets, extras] = positions_;
  if (keys.collected) std::fill_n(keys.values.Extend(key.kind, count), count, key.payload);
  if (targets.collected) targets.values.AppendRange(block.targets, begin, end);
  if (extras.collected) extras.values.AppendRange(block.extras, begin, end);
  AddRows(row, count);
  return size_ < kBatchRows ? OkStatus() : Flush();
}

Status Expansion::AddEntries(uint32_t row, const ListBatch& block, uint32_t begin, uint32_t end) {
  if (const ColumnPtr& target = positions_[kTarget].bound) {
    begin = LowerBound(block.targets, begin, end, (*target)[row]);
    end = UpperBound(block.targets, begin, end, (*target)[row]);
  }
  return begin == end ? OkStatus() : Collect(row, block, {}, begin, end);
}

Status Expansion::AddLists(std::span<const ListRef> lists) {
  constexpr size_t kPrefetchDistance = 8;
  Role& targets = positions_[kTarget];
  if (targets.bound || positions_[kExtra].collected || counted_) {
    for (const ListRef& list : lists) {
      HG_RETURN_IF_ERROR(AddEntries(list.row, *list.block, list.begin, list.end));
    }
    return OkStatus();
  }
  // The commonest loop of all: plain expansion in the default graph.
  for (size_t i = 0; i < lists.size(); ++i) {
    if (i + kPrefetchDistance < lists.size()) {
      const ListRef& ahead = lists[i + kPrefetchDistance];
      __builtin_prefetch(ahead.block->targets.payloads().data() + ahead.begin);
    }
    const ListRef& list = lists[i];
    if (list.end - list.begin == 1) {
      targets.values.Append(list.block->targets[list.begin]);
      AddRows(list.row, 1);
    } else {
      targets.values.AppendRange(list.block->targets, list.begin, list.end);
      AddRows(list.row, list.end - list.begin);
    }
    // A batch of single values stays whole, so that the input's columns pass through uncopied.
    if (size_ >= kBatchRows && size_ > input_.rows) HG_RETURN_IF_ERROR(Flush());
  }
  return OkStatus();
}

Status Expansion::AddKeys(uint32_t row, const ListBatch& block, uint32_t first, uint32_t last) {
  const uint32_t begin = block.offsets[first];
  const uint32_t end = block.offsets[last];
  if (begin == end) return OkStatus();
  Role& keys = positions_[kKey];
  if (!keys.collected) return Collect(row, block, {}, begin, end);
  if (counted_) {
    keys.values.AppendRange(block.keys, first, last);
    uint64_t* counts = counts_.extend(last - first);
    for (uint32_t i = first; i < last; ++i) *counts++ = block.offsets[i + 1] - block.offsets[i];
    AddRows(row, last - first);
    return size_ < kBatchRows ? OkStatus() : Flush();
  }
  if (end - begin == last - first) {
    keys.values.AppendRange(block.keys, first, last);
    if (positions_[kTarget].collected) {
      positions_[kTarget].values.AppendRange(block.targets, begin, end);
    }
    if (positions_[kExtra].collected)
      positions_[kExtra].values.AppendRange(block.extras, begin, end);
    AddRows(row, end - begin);
    return size_ < kBatchRows ? OkStatus() : Flush();
  }
  for (uint32_t i = first; i < last; ++i) {
    HG_RETURN_IF_ERROR(Collect(row, block, block.keys[i], block.offsets[i], block.offsets[i + 1]));
  }
  return OkStatus();
}

Selection Expansion::Check() {
  const auto& [keys, targets, extras] = positions_;
  Selection passed;
  for (uint32_t i = 0; i < size_; ++i) {
    const auto differs = [&](const Role& role) {
      return role.same_as && role.values[i] != positions_[*role.same_as].values[i];
    };
    if (differs(targets) || differs(extras)) continue;
    if (extras.bound && extras.values[i] != (*extras.bound)[rows_[i]]) continue;
    if (roles_.graphs != nullptr &&
        !std::ranges::binary_search(*roles_.graphs, extras.values[i].payload)) {
      continue;
    }
    if (roles_.merge_graphs) {
      const Term key = keys.collected ? keys.values[i] : Term{};
      if (last_merged_.row == rows_[i] && last_merged_.key.get() == key &&
          last_merged_.target.get() == targets.values[i]) {
        continue;
      }
      last_merged_ = {rows_[i], OwnedTerm(key), OwnedTerm(targets.values[i])};
    }
    passed.push_back(i);
  }
  return passed;
}

Status Expansion::Flush() {
  Selection passed;
  if (checked_) {
    passed = Check();
    for (size_t i = 0; i < passed.size(); ++i) rows_[i] = rows_[passed[i]];
    rows_.resize(passed.size());
  }
  Batch batch = uses_rows_ ? GatherRows(input_, rows_, setup_.step.outputs) : Batch{.rows = size_};
  for (Role& role : positions_) {
    if (!role.collected) continue;
    Column values = std::exchange(role.values, {});
    if (!role.output) continue;
    if (values.kinds() >= KindBit(Kind::kString)) {
      values.Retain(owner_);
    } else {
      values.DropOwners();
    }
    if (size_ >= kBatchRows) role.values.Reserve(size_);
    batch.Set(*role.output, Share(checked_ ? values.Gather(passed) : std::move(values)));
  }
  if (counted_) HG_RETURN_IF_ERROR(MultiplyWeights(batch, std::exchange(counts_, {})));
  rows_.clear();
  size_ = 0;
  return output_.Push(batch);
}

Status Expansion::Finish() {
  if (size_ > 0) HG_RETURN_IF_ERROR(Flush());
  return output_.Wait();
}

}  // namespace hopgraph
