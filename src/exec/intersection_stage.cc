// The multiway join: for each row, the nodes that some lists hold and others do not. No list is
// flattened.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/list_readers.h"
#include "postings/intersect.h"

namespace hopgraph {
namespace {

// One pattern's lists for one batch.
struct Source {
  ListReader* reader = nullptr;
  ColumnPtr keys;
  Column::Owner blocks;
  Buffer<ListRef> lists;
  size_t next = 0;  // The first list whose row has not been passed.

  const ListRef& current() const { return lists[next]; }
  // Moves to the first list from `row` on, or returns false.
  bool SkipTo(uint32_t row) {
    while (next < lists.size() && current().row < row) ++next;
    return next < lists.size();
  }
  // Roughly, for a list that spans blocks.
  uint64_t size() const {
    return current().end - current().begin + uint64_t{current().more_blocks} * kBatchRows;
  }
};

// Nodes sort first in a list, and only they can be common to an object's and a subject's.
std::span<const NodeId> NodesOf(const ListBatch& block, uint32_t begin, uint32_t end) {
  if (!block.targets.Is(Kind::kNode)) {
    end = UpperBound(block.targets, begin, end, Term::Node(UINT64_MAX));
  }
  return block.targets.payloads().subspan(begin, end - begin);
}

// Sets `common` to those of `nodes` that the source's current list holds.
Status Common(std::span<const NodeId> nodes, const Source& source, Buffer<NodeId>& common) {
  const ListRef& list = source.current();
  if (list.more_blocks > 0) {
    common.clear();
    return source.reader->Intersect((*source.keys)[list.row], nodes, common);
  }
  common.resize(nodes.size() + kIntersectSlack);
  common.resize(IntersectSorted(nodes, NodesOf(*list.block, list.begin, list.end), common.data()));
  return OkStatus();
}

// The work of one Push.
class Intersector {
 public:
  Intersector(const Batch& input, const Intersection& intersection, std::vector<Source> sources,
              std::vector<Source> excluded, const StageSetup& setup)
      : input_(input),
        setup_(setup),
        variable_(intersection.variable),
        counted_(!std::ranges::binary_search(setup.step.outputs, variable_)),
        sources_(std::move(sources)),
        excluded_lists_(std::move(excluded)),
        excluded_terms_(ColumnsOf(input, intersection.excluded_terms)),
        output_(setup) {}

  Status Run() {
    for (uint32_t row = 0; NextCommonRow(row); ++row) {
      Source& shortest = *std::ranges::min_element(sources_, {}, &Source::size);
      const ListRef& list = shortest.current();
      HG_RETURN_IF_ERROR(Narrow(row, NodesOf(*list.block, list.begin, list.end), shortest));
      if (list.more_blocks == 0) continue;
      HG_RETURN_IF_ERROR(ForEachFurtherPiece(*shortest.reader, list, [&](const auto& block) {
        HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
        return Narrow(row, NodesOf(*block, 0, block->offsets[1]), shortest);
      }));
    }
    HG_RETURN_IF_ERROR(Flush());
    return output_.Wait();
  }

 private:
  // Advances `row`, and every source, to the first row from there on that has all its lists.
  bool NextCommonRow(uint32_t& row) {
    for (size_t agreed = 0, i = 0; agreed < sources_.size();
         i = i + 1 < sources_.size() ? i + 1 : 0) {
      Source& source = sources_[i];
      if (!source.SkipTo(row)) return false;
      agreed = source.current().row == row ? agreed + 1 : 1;
      row = source.current().row;
    }
    return true;
  }

  // Outputs those of `nodes`, which come from `origin`, that the other lists of the row hold too.
  Status Narrow(uint32_t row, std::span<const NodeId> nodes, const Source& origin) {
    for (const Source& source : sources_) {
      if (&source == &origin) continue;
      scratch_.swap(common_);  // `nodes` may lie in what was common_.
      HG_RETURN_IF_ERROR(Common(nodes, source, common_));
      if (common_.empty()) return OkStatus();
      nodes = common_;
    }
    HG_RETURN_IF_ERROR(FindExcluded(row, nodes));
    const size_t count = nodes.size() - excluded_.size();
    if (count == 0) return OkStatus();
    if (counted_) {
      rows_.push_back(row);
      values_.push_back(count);
    } else {
      std::fill_n(rows_.extend(count), count, row);
      std::ranges::set_difference(nodes, excluded_, values_.extend(count));
    }
    return rows_.size() < kBatchRows ? OkStatus() : Flush();
  }

  // Sets excluded_ to those of `nodes` that the row leaves out, ascending.
  Status FindExcluded(uint32_t row, std::span<const NodeId> nodes) {
    excluded_.clear();
    const auto add = [&](std::span<const NodeId> more) {
      merged_.resize(excluded_.size() + more.size());
      merged_.resize(std::ranges::set_union(excluded_, more, merged_.data()).out - merged_.data());
      excluded_.swap(merged_);
    };
    for (const ColumnPtr& terms : excluded_terms_) {
      const Term term = (*terms)[row];
      if (term.kind == Kind::kNode && Holds(nodes, term.payload)) add({&term.payload, 1});
    }
    for (Source& source : excluded_lists_) {
      if (!source.SkipTo(row) || source.current().row != row) continue;
      HG_RETURN_IF_ERROR(Common(nodes, source, scratch_));
      add(scratch_);
    }
    return OkStatus();
  }

  Status Flush() {
    Batch batch = GatherRows(input_, rows_, setup_.step.outputs);
    rows_.clear();
    if (counted_) {
      HG_RETURN_IF_ERROR(MultiplyWeights(batch, std::exchange(values_, {})));
    } else {
      batch.Set(variable_, Share(Column(Kind::kNode, std::exchange(values_, {}))));
    }
    return output_.Push(batch);
  }

  const Batch& input_;
  const StageSetup& setup_;
  const Var variable_;
  const bool counted_;
  std::vector<Source> sources_;
  std::vector<Source> excluded_lists_;
  std::vector<ColumnPtr> excluded_terms_;
  Fanout output_;
  Buffer<NodeId> excluded_;
  Buffer<NodeId> merged_;
  Buffer<NodeId> common_;
  Buffer<NodeId> scratch_;
  Selection rows_;
  Buffer<uint64_t> values_;  // Nodes or, if counted_, how many.
};

class IntersectionStage final : public Stage {
 public:
  IntersectionStage(const Intersection& intersection, const StageSetup& setup)
      : setup_(setup), intersection_(intersection) {}

  Status Push(const Batch& batch) override {
    return readers_.With([this] { return std::make_unique<ListReaders>(*setup_.site.view); },
                         [&](ListReaders& readers) { return Intersect(batch, readers); });
  }

 private:
  Status Intersect(const Batch& batch, ListReaders& readers) const {
    HG_ASSIGN_OR_RETURN(auto sources, FindLists(batch, intersection_.patterns, readers));
    HG_ASSIGN_OR_RETURN(auto excluded, FindLists(batch, intersection_.excluded_patterns, readers));
    return Intersector(batch, intersection_, std::move(sources), std::move(excluded), setup_).Run();
  }

  StatusOr<std::vector<Source>> FindLists(const Batch& batch,
                                          std::span<const TriplePattern> patterns,
                                          ListReaders& readers) const {
    std::vector<Source> sources;
    for (const TriplePattern& pattern : patterns) {
      const bool forward = pattern.object == Operand(intersection_.variable);
      Source& source = sources.emplace_back();
      HG_ASSIGN_OR_RETURN(source.reader,
                          readers.Get(std::get<OwnedTerm>(pattern.predicate).get().payload,
                                      forward ? Family::kForward : Family::kReverse));
      source.keys = ColumnOf(batch, forward ? pattern.subject : pattern.object);
      HG_ASSIGN_OR_RETURN(source.blocks, source.reader->Find(*source.keys, source.lists));
    }
    return sources;
  }

  const StageSetup setup_;
  const Intersection& intersection_;
  StatePool<ListReaders> readers_;
};

}  // namespace

StageOr MakeStage(const Intersection& intersection, const StageSetup& setup) {
  if (setup.site.view == nullptr) return Internal("an intersection was planned outside a hop");
  return std::make_unique<IntersectionStage>(intersection, setup);
}

}  // namespace hopgraph
