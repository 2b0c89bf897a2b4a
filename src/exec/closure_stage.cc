// Repeated paths. One breadth-first search from all sources together finds the reachable subgraph,
// expanding each vertex once; what each source reaches is then worked out in memory.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/buckets.h"
#include "exec/chain.h"
#include "exec/key_table.h"
#include "exec/row_store.h"
#include "plan/var_set.h"

namespace hopgraph {
namespace {

std::vector<Var> StoredVariables(const Closure& closure, const Step& step) {
  VarSet variables(step.outputs);
  for (const Operand* end : {&closure.source, &closure.target}) {
    if (const Var* variable = std::get_if<Var>(end)) variables.Add(*variable);
  }
  if (closure.graph) variables.Add(*closure.graph);
  return variables.List();
}

class ClosureStage final : public Stage {
 public:
  ClosureStage(const Closure& closure, const StageSetup& setup)
      : setup_(setup),
        closure_(closure),
        input_(StoredVariables(closure, setup.step), setup.site.runtime.budget()),
        vertices_(closure.graph ? 2 : 1, setup.site.runtime.budget()),
        memory_(setup.site.runtime.budget()) {}

  Status Push(const Batch& batch) override {
    const std::lock_guard lock(mutex_);
    return input_.Append(batch);
  }

  Status Finish() override {
    if (input_.size() == 0) return OkStatus();
    Buffer<uint32_t> sources;
    HG_RETURN_IF_ERROR(
        vertices_.Insert(KeysOf(input_.rows(), closure_.source), input_.size(), sources));
    source_count_ = vertices_.size();
    HG_RETURN_IF_ERROR(Explore());
    HG_RETURN_IF_ERROR(memory_.Resize(Buckets::BytesFor(tails_.size() + input_.size(), 0) +
                                      Buckets::BytesFor(heads_.size(), 4 * vertices_.size())));
    edges_by_tail_ = Buckets(tails_, vertices_.size());
    visitors_.assign(vertices_.size(), KeyTable::kAbsent);
    return Emit(Buckets(sources, source_count_));
  }

  bool streams() const override { return false; }

 private:
  // A vertex is a term, and its graph where that varies.
  std::vector<ColumnPtr> KeysOf(const Batch& batch, const Operand& term) const {
    std::vector<ColumnPtr> keys = {ColumnOf(batch, term)};
    if (closure_.graph) keys.push_back(ColumnOf(batch, *closure_.graph));
    return keys;
  }

  Status Explore() {
    FunctionSink edges([this](const Batch& batch) { return AddEdges(batch); });
    std::unique_ptr<Chain> edge;
    for (size_t begin = 0, end = vertices_.size(); begin < end;) {
      if (!edge) {
        HG_ASSIGN_OR_RETURN(edge, Chain::Make(closure_.edge, setup_.site, edges));
      }
      HG_RETURN_IF_ERROR(ForEachRun(setup_.site, end - begin, [&](size_t first, size_t last) {
        return edge->Push(Frontier(begin + first, begin + last));
      }));
      if (!edge->streams()) HG_RETURN_IF_ERROR(std::exchange(edge, nullptr)->Finish());
      if (!closure_.transitive) break;
      begin = std::exchange(end, vertices_.size());
    }
    return OkStatus();
  }

  Batch Frontier(size_t begin, size_t end) {
    Batch batch{.rows = end - begin};
    const std::lock_guard lock(mutex_);
    const std::vector<ColumnPtr> keys = vertices_.KeysBetween(begin, end);
    batch.Set(closure_.from, keys[0]);
    if (closure_.graph) batch.Set(*closure_.graph, keys[1]);
    batch.Set(closure_.row_number, RowNumbers(begin, batch.rows));
    return batch;
  }

  Status AddEdges(const Batch& batch) {
    const std::lock_guard lock(mutex_);
    Buffer<uint32_t> heads;
    HG_RETURN_IF_ERROR(vertices_.Insert(KeysOf(batch, closure_.to), batch.rows, heads));
    if (source_count_ == 1) {  // It reaches all that is found, so no edge need be kept.
      source_on_cycle_ = source_on_cycle_ || std::ranges::find(heads, 0) != heads.end();
      return OkStatus();
    }
    HG_RETURN_IF_ERROR(CheckRowCount(heads_.size() + batch.rows));
    heads_.append(heads);
    const Column& tails = *batch.column(closure_.row_number);
    for (size_t row = 0; row < batch.rows; ++row) {
      tails_.push_back(static_cast<uint32_t>(tails[row].signed_value()));
    }
    return memory_.Resize((heads_.capacity() + tails_.capacity()) * sizeof(uint32_t));
  }

  // Sets `reached` to the vertices that `source` reaches, and marks them as visited by it.
  void Reach(uint32_t source, Selection& reached) {
    reached.clear();
    const auto visit = [&](uint32_t vertex) {
      if (std::exchange(visitors_[vertex], source) != source) reached.push_back(vertex);
    };
    if (closure_.reflexive || source_on_cycle_) visit(source);
    if (source_count_ == 1) {
      for (uint32_t vertex = 1; vertex < vertices_.size(); ++vertex) visit(vertex);
      return;
    }
    for (const uint32_t edge : edges_by_tail_[source]) visit(heads_[edge]);
    for (size_t i = 0; closure_.transitive && i < reached.size(); ++i) {
      for (const uint32_t edge : edges_by_tail_[reached[i]]) visit(heads_[edge]);
    }
  }

  Status Emit(const Buckets& rows_by_source) {
    const std::vector<ColumnPtr> targets = KeysOf(input_.rows(), closure_.target);
    Buffer<uint32_t> wanted;
    vertices_.Find(targets, input_.size(), wanted);

    Fanout output(setup_);
    Selection reached;
    for (uint32_t source = 0; source < source_count_; ++source) {
      Reach(source, reached);
      if (reached.size() >= kBatchRows) HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
      for (const uint32_t row : rows_by_source[source]) {
        std::span<const uint32_t> ends = reached;
        if ((*targets[0])[row].bound()) {
          if (wanted[row] == KeyTable::kAbsent || visitors_[wanted[row]] != source) continue;
          ends = {&wanted[row], 1};
        }
        for (const uint32_t end : ends) {
          rows_.push_back(row);
          ends_.push_back(end);
          if (rows_.size() == kBatchRows) HG_RETURN_IF_ERROR(Flush(output));
        }
      }
    }
    HG_RETURN_IF_ERROR(Flush(output));
    return output.Wait();
  }

  Status Flush(Fanout& output) {
    Batch batch = GatherRows(input_.rows(), rows_, setup_.step.outputs);
    const Var* target = std::get_if<Var>(&closure_.target);
    if (target != nullptr && batch.column(*target) != nullptr) {
      batch.Set(*target, Share(vertices_.keys(0).Gather(ends_)));
    }
    rows_.clear();
    ends_.clear();
    return output.Push(batch);
  }

  const StageSetup setup_;
  const Closure& closure_;
  std::mutex mutex_;
  RowStore input_;
  KeyTable vertices_;  // The sources first, then each level.
  size_t source_count_ = 0;
  bool source_on_cycle_ = false;  // Only where there is one source.
  Buffer<uint32_t> tails_;
  Buffer<uint32_t> heads_;
  Buckets edges_by_tail_;
  Buffer<uint32_t> visitors_;  // For each vertex, the last source that reached it.
  Selection rows_;             // The output so far: input rows, and the vertices that they reach.
  Selection ends_;
  Reservation memory_;
};

}  // namespace

StageOr MakeStage(const Closure& closure, const StageSetup& setup) {
  return std::make_unique<ClosureStage>(closure, setup);
}

}  // namespace hopgraph
