// Grouping: each thread aggregates what it is pushed, and the partial results are merged at the
// end.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/key_table.h"
#include "exec/stage.h"
#include "expr/accumulator.h"

namespace hopgraph {
namespace {

// Group numbers as a column, so that they can be part of a key.
ColumnPtr GroupColumn(std::span<const uint32_t> groups) {
  Buffer<uint64_t> payloads(groups.size());
  std::ranges::copy(groups, payloads.begin());
  return Share(Column(Kind::kNode, std::move(payloads)));
}

// The groups of some of the rows.
class Groups {
 public:
  Groups(const Group& group, const Runtime& runtime)
      : group_(group),
        request_(runtime.request()),
        keys_(group.keys.size(), runtime.budget()),
        memory_(runtime.budget()) {
    for (const Aggregate& aggregate : group.aggregates) {
      accumulators_.push_back(Accumulator::Make(aggregate, runtime.evaluation));
      distinct_.emplace_back(aggregate.arguments.size() + (keyed() ? 1 : 0), runtime.budget());
    }
  }

  const KeyTable& keys() const { return keys_; }
  const Accumulator& accumulator(size_t index) const { return *accumulators_[index]; }

  Status Add(const Batch& batch) {
    HG_RETURN_IF_ERROR(Number(ColumnsOf(batch, group_.keys), batch.rows, groups_));
    std::span<const uint64_t> weights;
    if (batch.weights) weights = *batch.weights;
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      const Aggregate& aggregate = group_.aggregates[i];
      std::vector<ColumnPtr> arguments = ColumnsOf(batch, aggregate.arguments);
      if (!aggregate.distinct) {
        HG_RETURN_IF_ERROR(accumulators_[i]->Add(groups_, ValuesOf(i, arguments), weights));
        continue;
      }
      if (keyed()) arguments.push_back(GroupColumn(groups_));
      HG_RETURN_IF_ERROR(distinct_[i].Insert(arguments, batch.rows, scratch_));
    }
    return Charge();
  }

  Status Merge(const Groups& other) {
    Buffer<uint32_t> renumbered;
    HG_RETURN_IF_ERROR(ForEachRunOf(other.keys_, [&](std::vector<ColumnPtr>& keys, size_t rows) {
      HG_RETURN_IF_ERROR(Number(keys, rows, groups_));
      renumbered.append(groups_);
      return OkStatus();
    }));
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      HG_RETURN_IF_ERROR(accumulators_[i]->Merge(*other.accumulators_[i], renumbered));
      HG_RETURN_IF_ERROR(
          ForEachRunOf(other.distinct_[i], [&](std::vector<ColumnPtr>& tuples, size_t rows) {
            if (keyed()) {
              ReadGroups(tuples, rows);
              for (uint32_t& number : groups_) number = renumbered[number];
              tuples.back() = GroupColumn(groups_);
            }
            return distinct_[i].Insert(tuples, rows, scratch_);
          }));
    }
    return Charge();
  }

  // Called once, after every Add and Merge, since only then is it known which values are distinct.
  Status Complete() {
    if (!keyed()) HG_RETURN_IF_ERROR(Number({}, 1, groups_));
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      HG_RETURN_IF_ERROR(
          ForEachRunOf(distinct_[i], [&](std::vector<ColumnPtr>& tuples, size_t rows) {
            ReadGroups(tuples, rows);
            HG_RETURN_IF_ERROR(accumulators_[i]->Add(groups_, ValuesOf(i, tuples), {}));
            return Charge();
          }));
    }
    return OkStatus();
  }

 private:
  bool keyed() const { return !group_.keys.empty(); }

  Status Number(KeyTable::Keys keys, size_t rows, Buffer<uint32_t>& groups) {
    HG_RETURN_IF_ERROR(keys_.Insert(keys, rows, groups));
    for (const auto& accumulator : accumulators_) accumulator->Resize(keys_.size());
    return OkStatus();
  }

  const Column* ValuesOf(size_t aggregate, std::span<const ColumnPtr> arguments) const {
    const Aggregate& definition = group_.aggregates[aggregate];
    return definition.whole_row || definition.arguments.empty() ? nullptr : arguments[0].get();
  }

  // Sets groups_ from tuples of a distinct_ table.
  void ReadGroups(std::span<const ColumnPtr> tuples, size_t rows) {
    groups_.assign(rows, 0);
    if (keyed()) std::ranges::copy(tuples.back()->payloads(), groups_.begin());
  }

  Status ForEachRunOf(const KeyTable& table,
                      absl::FunctionRef<Status(std::vector<ColumnPtr>&, size_t)> visit) const {
    for (size_t begin = 0; begin < table.size(); begin += kBatchRows) {
      HG_RETURN_IF_ERROR(request_.Check());
      const size_t end = std::min(table.size(), begin + kBatchRows);
      std::vector<ColumnPtr> keys = table.KeysBetween(begin, end);
      HG_RETURN_IF_ERROR(visit(keys, end - begin));
    }
    return OkStatus();
  }

  Status Charge() {
    size_t bytes = 0;
    for (const auto& accumulator : accumulators_) bytes += accumulator->bytes();
    return memory_.Resize(bytes);
  }

  const Group& group_;
  const RequestContext& request_;
  KeyTable keys_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  // For each DISTINCT aggregate, its arguments followed, if there are keys, by the group's number.
  std::vector<KeyTable> distinct_;
  Buffer<uint32_t> groups_;
  Buffer<uint32_t> scratch_;
  Reservation memory_;
};

class GroupStage : public Stage {
 public:
  GroupStage(Group group, const StageSetup& setup) : setup_(setup), group_(std::move(group)) {}

  Status Push(const Batch& batch) override {
    return partials_.With([this] { return NewGroups(); },
                          [&](Groups& groups) { return groups.Add(batch); });
  }

  Status Finish() override {
    std::unique_ptr<Groups> all = partials_.Take();
    if (!all) all = NewGroups();
    while (std::unique_ptr<Groups> other = partials_.Take()) {
      if (other->keys().size() > all->keys().size()) std::swap(all, other);
      HG_RETURN_IF_ERROR(all->Merge(*other));
    }
    return Emit(*all);
  }

  bool streams() const override { return false; }

 protected:
  virtual Status Emit(Groups& groups) {
    HG_RETURN_IF_ERROR(groups.Complete());
    return ForEachRun(setup_.site, groups.keys().size(), [&](size_t begin, size_t end) {
      Batch batch{.rows = end - begin};
      const std::vector<ColumnPtr> keys = groups.keys().KeysBetween(begin, end);
      for (size_t i = 0; i < keys.size(); ++i) batch.Set(group_.keys[i], keys[i]);
      for (size_t i = 0; i < group_.aggregates.size(); ++i) {
        HG_ASSIGN_OR_RETURN(Column results, groups.accumulator(i).Results(begin, end));
        batch.Set(group_.aggregates[i].result, Share(std::move(results)));
      }
      return setup_.next.Push(Keep(batch, setup_.step.outputs));
    });
  }

  const StageSetup& setup() const { return setup_; }

 private:
  std::unique_ptr<Groups> NewGroups() const {
    return std::make_unique<Groups>(group_, setup_.site.runtime);
  }

  const StageSetup setup_;
  const Group group_;
  StatePool<Groups> partials_;
};

// Groups by every output and turns COUNT(*) into the weight.
class CompactStage final : public GroupStage {
 public:
  explicit CompactStage(const StageSetup& setup)
      : GroupStage({.keys = setup.step.outputs, .aggregates = {Aggregate{}}}, setup) {}

 private:
  Status Emit(Groups& groups) override {
    const KeyTable& keys = groups.keys();
    HG_ASSIGN_OR_RETURN(const Column counts, groups.accumulator(0).Results(0, keys.size()));
    const Selection order = keys.InLookupOrder();
    return ForEachRun(setup().site, order.size(), [&](size_t begin, size_t end) {
      const std::span<const uint32_t> numbers(order.data() + begin, end - begin);
      Batch batch{.rows = numbers.size()};
      const std::vector<Var>& variables = setup().step.outputs;
      for (size_t i = 0; i < variables.size(); ++i) {
        batch.Set(variables[i], Share(keys.keys(i).Gather(numbers)));
      }
      Buffer<uint64_t> weights(numbers.size());
      std::ranges::transform(numbers, weights.begin(),
                             [&](uint32_t number) { return counts[number].signed_value(); });
      HG_RETURN_IF_ERROR(MultiplyWeights(batch, std::move(weights)));
      return setup().next.Push(batch);
    });
  }
};

}  // namespace

StageOr MakeStage(const Group& group, const StageSetup& setup) {
  return std::make_unique<GroupStage>(group, setup);
}

StageOr MakeStage(const Compact& /*compact*/, const StageSetup& setup) {
  return std::make_unique<CompactStage>(setup);
}

}  // namespace hopgraph
