// Patterns that take a part of each list, at a cost that does not grow with the rest of it.
#include "exec/list_part_stage.h"

#include <algorithm>
#include <map>

#include "exec/batch_ops.h"
#include "exec/list_readers.h"
#include "index/edge_time.h"

namespace hopgraph {
namespace {

// What a row asks of a list in the order of time. Both ranks belong to it.
struct TimeWindow {
  Term first_rank;
  Term last_rank;
  uint64_t skip = 0;
  uint64_t limit = 0;
};

// These two append the objects in the window, and return how many lie between its ranks.
StatusOr<uint64_t> WindowByIndex(ListReader& index, Term subject, const TimeWindow& window,
                                 Column& objects) {
  if (window.last_rank < window.first_rank) return 0;
  constexpr Term kPastEveryNode = Term::Boolean(false);
  HG_ASSIGN_OR_RETURN(const uint64_t begin, index.CountBelow({subject, window.first_rank, {}}));
  HG_ASSIGN_OR_RETURN(const uint64_t end,
                      index.CountBelow({subject, window.last_rank, kPastEveryNode}));
  const uint64_t total = end - begin;
  if (window.skip >= total) return total;
  HG_RETURN_IF_ERROR(index.AppendExtras(subject, begin + window.skip,
                                        std::min(window.limit, total - window.skip), objects));
  return total;
}

StatusOr<uint64_t> WindowByScan(RequestContext& request, ListReader& forward, ListReader& facets,
                                Term subject, const TimeWindow& window, Column& objects) {
  const uint64_t wanted = window.skip + window.limit;
  std::vector<std::pair<Term, NodeId>> best;
  Reservation memory(request.budget());
  uint64_t total = 0;
  const BlockRange blocks = forward.BlocksBetween(subject, subject);
  for (size_t index = blocks.begin; index < blocks.end; ++index) {
    HG_RETURN_IF_ERROR(request.Check());
    HG_ASSIGN_OR_RETURN(const auto block, forward.BlockAt(index));
    const uint32_t list = LowerBound(block->keys, 0, block->keys.size(), subject);
    if (list == block->keys.size() || block->keys[list] != subject) continue;
    const Column targets = block->targets.Slice(block->offsets[list], block->offsets[list + 1]);
    Buffer<ListRef> found;
    HG_ASSIGN_OR_RETURN(
        const Column::Owner owner,
        facets.FindPairs(Column::Repeat(OwnedTerm(subject), targets.size()), targets, found));
    const ListRef* next = found.begin();
    for (uint32_t row = 0; row < targets.size() && targets.kind(row) == Kind::kNode; ++row) {
      Term packed;
      if (next != found.end() && next->row == row) {
        packed = next->block->extras[next->begin];
        ++next;
      }
      const Term rank = TimeRank(TimeOfEdge(packed));
      if (rank < window.first_rank || rank > window.last_rank) continue;
      best.emplace_back(rank, targets[row].payload);
      ++total;
    }
    if (best.size() / 2 > wanted) {
      std::ranges::nth_element(best, best.begin() + static_cast<ptrdiff_t>(wanted));
      best.resize(wanted);
    }
    HG_RETURN_IF_ERROR(memory.Resize(best.capacity() * sizeof best[0]));
  }
  std::ranges::sort(best);
  for (uint64_t i = window.skip; i < std::min<uint64_t>(wanted, best.size()); ++i) {
    objects.Append(Term::Node(best[i].second));
  }
  return total;
}

// Literals sort after nodes, so this reads from the end of the list until it meets a node.
Status AppendLiteralsOf(ListReader& forward, Term subject, Column& literals) {
  const BlockRange blocks = forward.BlocksBetween(subject, subject);
  for (size_t index = blocks.end; index-- > blocks.begin;) {
    HG_ASSIGN_OR_RETURN(const auto block, forward.BlockAt(index));
    const uint32_t list = LowerBound(block->keys, 0, block->keys.size(), subject);
    if (list == block->keys.size() || block->keys[list] != subject) continue;
    for (uint32_t row = block->offsets[list + 1]; row-- > block->offsets[list];) {
      if (!block->targets[row].is_literal()) return OkStatus();
      literals.AppendCopy(block->targets[row]);
    }
  }
  return OkStatus();
}

class ListPartStage final : public Stage {
 public:
  ListPartStage(const Match& match, const StageSetup& setup)
      : setup_(setup),
        view_(*setup.site.view),
        part_(*match.part),
        pattern_(match.pattern),
        subject_(std::get<Var>(pattern_.subject)),
        predicate_(std::get<Var>(pattern_.predicate)),
        object_(std::get<Var>(pattern_.object)) {}

  Status Push(const Batch& batch) override {
    const bool newest = part_.type == ListPart::Type::kNewest;
    std::map<NodeId, Selection> rows_by_predicate;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (newest) {
        rows_by_predicate[batch.at(predicate_, row).payload].push_back(row);
        continue;
      }
      HG_ASSIGN_OR_RETURN(const std::vector<NodeId> predicates,
                          view_.PredicatesOf(batch.at(subject_, row).payload, Position::kSubject));
      for (const NodeId predicate : predicates) rows_by_predicate[predicate].push_back(row);
    }
    for (const auto& [predicate, rows] : rows_by_predicate) {
      HG_RETURN_IF_ERROR(newest ? PushNewest(batch, predicate, rows)
                                : PushLiterals(batch, predicate, rows));
    }
    return OkStatus();
  }

 private:
  // Pushes a row for each of `sources`, with the columns that `bind` sets.
  Status Emit(const Batch& batch, const Selection& sources,
              absl::FunctionRef<void(Batch&)> bind) const {
    HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
    if (sources.empty()) return OkStatus();
    Batch out = GatherRows(batch, sources, setup_.step.outputs);
    bind(out);
    return setup_.next.Push(Keep(out, setup_.step.outputs));
  }

  Status PushLiterals(const Batch& batch, NodeId predicate, const Selection& rows) const {
    HG_ASSIGN_OR_RETURN(const auto forward, view_.Read(predicate, Family::kForward));
    for (const uint32_t* row = rows.begin(); row != rows.end();) {
      Selection sources;
      Column literals;
      for (; row != rows.end() && sources.size() < kBatchRows; ++row) {
        HG_RETURN_IF_ERROR(AppendLiteralsOf(*forward, batch.at(subject_, *row), literals));
        while (sources.size() < literals.size()) sources.push_back(*row);
      }
      HG_RETURN_IF_ERROR(Emit(batch, sources, [&](Batch& out) {
        out.Set(predicate_, Share(Column(Kind::kNode, Buffer<uint64_t>(out.rows, predicate))));
        out.Set(object_, Share(std::move(literals)));
      }));
    }
    return OkStatus();
  }

  Status PushNewest(const Batch& batch, NodeId predicate, const Selection& rows) const {
    HG_ASSIGN_OR_RETURN(const auto index, view_.ReadIndex(predicate, Tokenizer::kTime));
    HG_ASSIGN_OR_RETURN(const auto facets, view_.Read(predicate, Family::kFacets));
    std::unique_ptr<ListReader> forward;
    if (!index) {
      HG_ASSIGN_OR_RETURN(forward, view_.Read(predicate, Family::kForward));
    }
    Column totals;
    for (const uint32_t* row = rows.begin(); row != rows.end();) {
      Selection sources;
      Column objects;
      for (; row != rows.end() && sources.size() < kBatchRows; ++row) {
        const Term subject = batch.at(subject_, *row);
        const TimeWindow window = WindowOf(batch, *row);
        HG_ASSIGN_OR_RETURN(const uint64_t total,
                            index ? WindowByIndex(*index, subject, window, objects)
                                  : WindowByScan(setup_.site.runtime.request(), *forward, *facets,
                                                 subject, window, objects));
        totals.Append(Term::Integer(static_cast<int64_t>(total)));
        while (sources.size() < objects.size()) sources.push_back(*row);
      }
      HG_ASSIGN_OR_RETURN(Column packed,
                          FacetsOf(*facets, batch.column(subject_)->Gather(sources), objects));
      HG_RETURN_IF_ERROR(Emit(batch, sources, [&](Batch& out) {
        out.Set(object_, Share(std::move(objects)));
        out.Set(std::get<Var>(pattern_.graph.name), Share(std::move(packed)));
      }));
    }
    return Emit(batch, rows, [&](Batch& out) { out.Set(part_.total, Share(std::move(totals))); });
  }

  TimeWindow WindowOf(const Batch& batch, uint32_t row) const {
    const auto number = [&](Var variable) { return batch.at(variable, row).signed_value(); };
    return {TimeRank(number(part_.high)), TimeRank(number(part_.low)),
            static_cast<uint64_t>(number(part_.skip)), static_cast<uint64_t>(number(part_.limit))};
  }

  // Unbound for an edge that has none.
  static StatusOr<Column> FacetsOf(ListReader& facets, const Column& subjects,
                                   const Column& objects) {
    Buffer<ListRef> found;
    HG_ASSIGN_OR_RETURN(const Column::Owner owner, facets.FindPairs(subjects, objects, found));
    Column packed;
    packed.Retain(owner);
    for (const ListRef& edge : found) {
      while (packed.size() < edge.row) packed.Append({});
      packed.Append(edge.block->extras[edge.begin]);
    }
    while (packed.size() < objects.size()) packed.Append({});
    return packed;
  }

  const StageSetup setup_;
  const StoreView& view_;
  const ListPart& part_;
  const TriplePattern& pattern_;
  const Var subject_;
  const Var predicate_;
  const Var object_;
};

}  // namespace

StageOr MakeListPartStage(const Match& match, const StageSetup& setup) {
  return std::make_unique<ListPartStage>(match, setup);
}

}  // namespace hopgraph
