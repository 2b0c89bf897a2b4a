// Triple patterns. Which lists are read depends on what each row binds, so the stage splits its
// input into runs that bind alike.
#include <algorithm>
#include <map>

#include "exec/batch_ops.h"
#include "exec/cutoff.h"
#include "exec/deferred_lookups.h"
#include "exec/expansion.h"
#include "exec/list_part_stage.h"
#include "exec/list_readers.h"
#include "exec/value_ranges.h"

namespace hopgraph {
namespace {

// From this many rows on, work per batch is nothing beside work per row.
constexpr size_t kManyRows = 64;
// A task of a scan reads up to this many blocks, and fewer unless each core gets so many tasks that
// all finish at about the same time.
constexpr size_t kMostScanTaskBlocks = 4;
constexpr size_t kScanTasksPerCore = 16;

bool IsBound(const Batch& batch, const Operand& operand) {
  const Var* variable = std::get_if<Var>(&operand);
  return variable == nullptr || batch.column(*variable) != nullptr;
}

bool AscendsStrictly(std::span<const uint64_t> values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

// Of equal values, among the first few.
size_t CountRuns(std::span<const uint64_t> values) {
  size_t runs = 1;
  for (size_t i = 1; i < std::min(values.size(), 4 * kManyRows); ++i)
    runs += values[i] != values[i - 1] ? 1 : 0;
  return runs;
}

// Digests sort last, so the last key tells.
StatusOr<bool> HasDigests(ListReader& reader) {
  for (size_t index = reader.block_count(); index-- > 0;) {
    HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
    if (!block->keys.empty()) return block->keys.kind(block->keys.size() - 1) == Kind::kDigest;
  }
  return false;
}

const Cutoff* CutoffOnObject(const Match& match, const Site& site) {
  const bool applies = match.best_first && site.cutoff != nullptr &&
                       match.pattern.object == Operand(site.cutoff->key().variable);
  return applies ? site.cutoff : nullptr;
}

// The lists of a block whose keys are in `range`, if there is one.
std::pair<uint32_t, uint32_t> ListsWithin(const ListBatch& block, const TermRange* range) {
  const auto size = static_cast<uint32_t>(block.keys.size());
  if (range == nullptr) return {0, size};
  const uint32_t first = LowerBound(block.keys, 0, size, range->low.get());
  return {first, UpperBound(block.keys, first, size, range->high.get())};
}

class MatchStage final : public Stage {
 public:
  MatchStage(const Match& match, const StageSetup& setup)
      : setup_(setup),
        pattern_(match.pattern),
        bounds_(match.bounds),
        cutoff_(CutoffOnObject(match, setup.site)) {
    for (const Operand* operand : {&pattern_.subject, &pattern_.predicate, &pattern_.object}) {
      if (const Var* variable = std::get_if<Var>(operand)) variables_.push_back(*variable);
    }
    if (HasFourthOperand()) {
      if (const Var* graph = std::get_if<Var>(&pattern_.graph.name)) variables_.push_back(*graph);
    }
    if (scope() != GraphScope::Type::kDefault && pattern_.graph.among) {
      graphs_.emplace();
      for (const OwnedTerm& graph : *pattern_.graph.among) {
        if (graph.kind() == Kind::kNode) graphs_->push_back(graph.get().payload);
      }
      std::ranges::sort(*graphs_);
    }
  }

  Status Push(const Batch& batch) override {
    return deferred_.started() ? deferred_.Add(batch) : MatchRows(batch);
  }
  Status Finish() override {
    FunctionSink match([this](const Batch& batch) { return MatchRows(batch); });
    return deferred_.Drain(match);
  }
  bool streams() const override { return !deferred_.started(); }

 private:
  Status MatchRows(const Batch& batch) {
    return WithReaders([&](ListReaders& readers) { return Split(batch, 0, readers); });
  }

  GraphScope::Type scope() const { return pattern_.graph.type; }
  bool HasFourthOperand() const {
    return scope() == GraphScope::Type::kNamed || scope() == GraphScope::Type::kFacets;
  }
  bool Reads(const Operand& operand) const {
    return std::ranges::binary_search(setup_.step.outputs, std::get<Var>(operand));
  }

  Status WithReaders(absl::FunctionRef<Status(ListReaders&)> use) {
    return readers_.With([this] { return std::make_unique<ListReaders>(*setup_.site.view); }, use);
  }

  // Goes on with batches in which each variable from variables_[index] on either has no column or
  // is bound in every row.
  Status Split(const Batch& batch, size_t index, ListReaders& readers) {
    if (index == variables_.size()) return MatchPredicates(batch, readers);
    const Var variable = variables_[index];
    const Column* column = batch.column(variable);
    if (column == nullptr || (column->kinds() & KindBit(Kind::kUnbound)) == 0) {
      return Split(batch, index + 1, readers);
    }
    for (const bool bound : {true, false}) {
      Selection rows;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if ((*column)[row].bound() == bound) rows.push_back(row);
      }
      if (rows.empty()) continue;
      Batch part = GatherRows(batch, rows, VariablesOf(batch));
      if (!bound) part.Set(variable, nullptr);
      HG_RETURN_IF_ERROR(Split(part, index + 1, readers));
    }
    return OkStatus();
  }

  Status MatchPredicates(const Batch& batch, ListReaders& readers) {
    if (const auto* constant = std::get_if<OwnedTerm>(&pattern_.predicate)) {
      if (constant->kind() != Kind::kNode) return OkStatus();
      return MatchTablet(batch, constant->get().payload, readers);
    }
    const Var variable = std::get<Var>(pattern_.predicate);
    const auto match = [&](Batch part, NodeId predicate) {
      HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
      readers.Trim();
      part.Set(variable, Share(Column(Kind::kNode, Buffer<uint64_t>(part.rows, predicate))));
      return MatchTablet(part, predicate, readers);
    };
    std::map<NodeId, Selection> rows_by_predicate;
    Selection rows_for_all;
    HG_RETURN_IF_ERROR(FindCandidates(batch, rows_by_predicate, rows_for_all));
    const std::vector<Var> variables = VariablesOf(batch);
    for (const auto& [predicate, rows] : rows_by_predicate) {
      HG_RETURN_IF_ERROR(match(GatherRows(batch, rows, variables), predicate));
    }
    if (rows_for_all.empty()) return OkStatus();
    const Batch rest = GatherRows(batch, rows_for_all, variables);
    HG_ASSIGN_OR_RETURN(const std::vector<NodeId> predicates, setup_.site.view->Predicates());
    for (const NodeId predicate : predicates) HG_RETURN_IF_ERROR(match(rest, predicate));
    return OkStatus();
  }

  // Says which tablets each row of a pattern with a variable predicate must be tried on.
  Status FindCandidates(const Batch& batch, std::map<NodeId, Selection>& rows_by_predicate,
                        Selection& rows_for_all) const {
    if (const Column* predicates = batch.column(std::get<Var>(pattern_.predicate))) {
      for (uint32_t row = 0; row < batch.rows; ++row) {
        const Term predicate = (*predicates)[row];
        if (predicate.kind == Kind::kNode) rows_by_predicate[predicate.payload].push_back(row);
      }
      return OkStatus();
    }
    const StoreView& view = *setup_.site.view;
    const Operand* known = nullptr;
    Position position = Position::kSubject;
    if (IsBound(batch, pattern_.subject)) {
      known = &pattern_.subject;
    } else if (IsBound(batch, pattern_.object)) {
      known = &pattern_.object;
      position = Position::kObject;
    } else if (scope() == GraphScope::Type::kNamed && IsBound(batch, pattern_.graph.name)) {
      known = &pattern_.graph.name;
      position = Position::kGraph;
    }
    if (known != nullptr && batch.rows >= kManyRows) {
      HG_ASSIGN_OR_RETURN(const std::vector<NodeId> all, view.Predicates());
      // Probing a few tablets a batch at a time beats asking the index about each row.
      if (all.size() <= kManyRows) known = nullptr;
    }
    if (known == nullptr) {
      rows_for_all = RowRange(0, batch.rows);
      return OkStatus();
    }
    const ColumnPtr terms = ColumnOf(batch, *known);
    for (uint32_t row = 0; row < batch.rows; ++row) {
      const Term term = (*terms)[row];
      if (term.is_literal() && position == Position::kObject) rows_for_all.push_back(row);
      if (term.kind != Kind::kNode) continue;
      HG_ASSIGN_OR_RETURN(const auto predicates, view.PredicatesOf(term.payload, position));
      for (const NodeId predicate : predicates) rows_by_predicate[predicate].push_back(row);
    }
    return OkStatus();
  }

  Status MatchTablet(const Batch& batch, NodeId predicate, ListReaders& readers) {
    const bool subject = IsBound(batch, pattern_.subject);
    const bool object = IsBound(batch, pattern_.object);
    if (scope() == GraphScope::Type::kDefault) {
      if (subject && object) return Test(batch, predicate, readers);
      if (subject) return LookUp(batch, predicate, Family::kForward, readers);
      if (object) return LookUp(batch, predicate, Family::kReverse, readers);
      return ScanDefaultGraph(batch, predicate, readers);
    }
    if (scope() == GraphScope::Type::kFacets) {
      if (subject && object) return LookUpFacets(batch, predicate, readers);
      if (subject) return LookUp(batch, predicate, Family::kFacets, readers);
      if (object) return LookUpFacetsByObject(batch, predicate, readers);
      return Scan(batch, predicate, Family::kFacets, nullptr, readers);
    }
    if (subject) return LookUp(batch, predicate, Family::kNamedForward, readers);
    if (object) return LookUp(batch, predicate, Family::kNamedReverse, readers);
    if (scope() == GraphScope::Type::kNamed && IsBound(batch, pattern_.graph.name)) {
      return LookUp(AllowedGraphs(batch), predicate, Family::kByGraph, readers);
    }
    return Scan(batch, predicate, Family::kNamedForward, nullptr, readers);
  }

  Batch AllowedGraphs(const Batch& batch) const {
    if (!graphs_) return batch;
    const ColumnPtr names = ColumnOf(batch, pattern_.graph.name);
    Selection rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (std::ranges::binary_search(*graphs_, (*names)[row].payload)) rows.push_back(row);
    }
    return GatherRows(batch, rows, VariablesOf(batch));
  }

  ListRoles RolesIn(Family family) const {
    if (family == Family::kByGraph)
      return {&pattern_.graph.name, &pattern_.subject, &pattern_.object};
    ListRoles roles{&pattern_.subject, &pattern_.object};
    if (family == Family::kReverse || family == Family::kNamedReverse) {
      std::swap(roles.key, roles.target);
    }
    if (HasFourthOperand() && family != Family::kReverse) roles.extra = &pattern_.graph.name;
    if (graphs_) roles.graphs = &*graphs_;
    roles.merge_graphs = scope() == GraphScope::Type::kMerged;
    return roles;
  }

  // Both ends are bound, in the default graph.
  Status Test(const Batch& batch, NodeId predicate, ListReaders& readers) {
    const ColumnPtr subjects = ColumnOf(batch, pattern_.subject);
    const auto* object = std::get_if<OwnedTerm>(&pattern_.object);
    Selection rows;
    if (object != nullptr && batch.rows >= kManyRows && subjects->Is(Kind::kNode) &&
        AscendsStrictly(subjects->payloads())) {
      // A sorted frontier is intersected with the one list of the object.
      HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, Family::kReverse));
      Buffer<NodeId> common;
      HG_RETURN_IF_ERROR(reader->Intersect(object->get(), subjects->payloads(), common));
      rows.resize(common.size());
      for (uint32_t row = 0, found = 0; found < common.size(); ++row) {
        rows[found] = row;
        found += subjects->payloads()[row] == common[found] ? 1 : 0;
      }
    } else if (const ColumnPtr objects = ColumnOf(batch, pattern_.object);
               object == nullptr && batch.rows >= kManyRows && objects->Is(Kind::kNode) &&
               4 * CountRuns(objects->payloads()) < CountRuns(subjects->payloads())) {
      // A run of rows with one key searches one list.
      HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, Family::kReverse));
      HG_RETURN_IF_ERROR(deferred_.Watch(
          *reader, pattern_.object, [&] { return reader->Contains(*objects, *subjects, rows); }));
    } else {
      HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, Family::kForward));
      HG_RETURN_IF_ERROR(deferred_.Watch(
          *reader, pattern_.subject, [&] { return reader->Contains(*subjects, *objects, rows); }));
    }
    HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
    if (rows.empty()) return OkStatus();
    return setup_.next.Push(GatherRows(batch, rows, setup_.step.outputs));
  }

  // Both ends are bound.
  Status LookUpFacets(const Batch& batch, NodeId predicate, ListReaders& readers) const {
    HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, Family::kFacets));
    Buffer<ListRef> edges;
    HG_ASSIGN_OR_RETURN(const Column::Owner blocks,
                        reader->FindPairs(*ColumnOf(batch, pattern_.subject),
                                          *ColumnOf(batch, pattern_.object), edges));
    if (edges.empty()) return setup_.site.runtime.request().Check();
    Expansion expansion(batch, RolesIn(Family::kFacets), setup_);
    expansion.SetOwner(blocks);
    HG_RETURN_IF_ERROR(expansion.AddLists(edges));
    return expansion.Finish();
  }

  // Facets are kept by subject only, so the reverse lists give the subjects first.
  Status LookUpFacetsByObject(const Batch& batch, NodeId predicate, ListReaders& readers) {
    Step with_subjects{.outputs = VariablesOf(batch)};
    with_subjects.outputs.push_back(std::get<Var>(pattern_.subject));
    std::ranges::sort(with_subjects.outputs);
    FunctionSink next([&](const Batch& edges) {
      return WithReaders([&](ListReaders& own) { return LookUpFacets(edges, predicate, own); });
    });
    return LookUp(batch, predicate, Family::kReverse, readers, {setup_.site, with_subjects, next});
  }

  Status LookUp(const Batch& batch, NodeId predicate, Family family, ListReaders& readers) {
    return LookUp(batch, predicate, family, readers, setup_);
  }

  Status LookUp(const Batch& batch, NodeId predicate, Family family, ListReaders& readers,
                const StageSetup& setup) {
    const ListRoles roles = RolesIn(family);
    HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, family));
    Buffer<ListRef> lists;
    const auto find = [&] { return reader->Find(*ColumnOf(batch, *roles.key), lists); };
    HG_ASSIGN_OR_RETURN(const Column::Owner blocks, deferred_.Watch(*reader, *roles.key, find));
    if (lists.empty()) return setup_.site.runtime.request().Check();

    Expansion expansion(batch, roles, setup);
    for (std::span<const ListRef> rest = lists; !rest.empty();) {
      // Up to and including the next list that spans blocks.
      const auto spanning = std::find_if(rest.begin(), rest.end() - 1,
                                         [](const ListRef& list) { return list.more_blocks > 0; });
      expansion.SetOwner(blocks);
      HG_RETURN_IF_ERROR(expansion.AddLists({rest.begin(), spanning + 1}));
      HG_RETURN_IF_ERROR(ForEachFurtherPiece(*reader, *spanning, [&](const auto& block) {
        expansion.SetOwner(block);
        return expansion.AddEntries(spanning->row, *block, 0, block->offsets[1]);
      }));
      rest = {spanning + 1, rest.end()};
    }
    return expansion.Finish();
  }

  // The value index serves bounds, and counts by object, unless it hides long literals that matter.
  Status ScanDefaultGraph(const Batch& batch, NodeId predicate, ListReaders& readers) {
    const bool by_object =
        cutoff_ != nullptr || (!Reads(pattern_.subject) && Reads(pattern_.object));
    if (bounds_.empty() && !by_object) {
      return Scan(batch, predicate, Family::kForward, nullptr, readers);
    }
    std::vector<TermRange> ranges;
    if (!bounds_.empty()) ranges = RangesWithin(bounds_);
    if (bounds_.empty() || (!ranges.empty() && ranges.back().high.kind() >= Kind::kDigest)) {
      HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, Family::kReverse));
      HG_ASSIGN_OR_RETURN(const bool has_digests, HasDigests(*reader));
      if (has_digests) return Scan(batch, predicate, Family::kForward, nullptr, readers);
    }
    if (bounds_.empty()) return Scan(batch, predicate, Family::kReverse, nullptr, readers);
    for (const TermRange& range : ranges) {
      HG_RETURN_IF_ERROR(Scan(batch, predicate, Family::kReverse, &range, readers));
    }
    return OkStatus();
  }

  // Joins every row with every list, or with those whose key is in `range`.
  Status Scan(const Batch& batch, NodeId predicate, Family family, const TermRange* range,
              ListReaders& readers) {
    const ListRoles roles = RolesIn(family);
    const auto scan = [&](ListReader& reader, BlockRange blocks) {
      Expansion expansion(batch, roles, setup_);
      for (uint32_t row = 0; row < batch.rows; ++row) {
        for (size_t index = blocks.begin; index < blocks.end; ++index) {
          HG_RETURN_IF_ERROR(setup_.site.runtime.request().Check());
          HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
          const auto [first, last] = ListsWithin(*block, range);
          expansion.SetOwner(block);
          HG_RETURN_IF_ERROR(expansion.AddKeys(row, *block, first, last));
        }
      }
      return expansion.Finish();
    };

    HG_ASSIGN_OR_RETURN(ListReader * reader, readers.Get(predicate, family));
    const BlockRange blocks = range != nullptr
                                  ? reader->BlocksBetween(range->low.get(), range->high.get())
                                  : BlockRange{0, reader->block_count()};
    if (blocks.begin >= blocks.end) return OkStatus();
    if (cutoff_ != nullptr && family == Family::kReverse && batch.rows == 1) {
      return ScanBestFirst(batch, *reader, blocks, range);
    }
    const size_t count = blocks.end - blocks.begin;
    const size_t task_blocks =
        std::clamp<size_t>(count / (kScanTasksPerCore * CoreCount()), 1, kMostScanTaskBlocks);
    const size_t tasks = (count + task_blocks - 1) / task_blocks;
    if (!setup_.site.parallel || tasks == 1 || roles.merge_graphs) return scan(*reader, blocks);
    return ParallelFor(tasks, [&](size_t task) {
      return WithReaders([&](ListReaders& own_readers) {
        HG_ASSIGN_OR_RETURN(ListReader * own, own_readers.Get(predicate, family));
        const size_t begin = blocks.begin + task * task_blocks;
        return scan(*own, {begin, std::min(blocks.end, begin + task_blocks)});
      });
    });
  }

  // Pushes the lists on in small runs, which grow, and skips what the cutoff rules out meanwhile.
  Status ScanBestFirst(const Batch& batch, ListReader& reader, BlockRange blocks,
                       const TermRange* range) const {
    const bool descending = cutoff_->key().descending;
    uint32_t run = kManyRows;
    while (blocks.begin < blocks.end) {
      const size_t index = descending ? --blocks.end : blocks.begin++;
      if (const BlockRange worse = cutoff_->WorseBlocks(reader);
          worse.begin <= index && index < worse.end) {
        (descending ? blocks.end : blocks.begin) = descending ? worse.begin : worse.end;
        continue;
      }
      HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
      for (auto [first, last] = ListsWithin(*block, range); first < last;) {
        const uint32_t count =
            std::min(std::exchange(run, std::min<uint32_t>(4 * run, kBatchRows)), last - first);
        const uint32_t begin = descending ? last -= count : std::exchange(first, first + count);
        Expansion expansion(batch, RolesIn(Family::kReverse), setup_);
        expansion.SetOwner(block);
        HG_RETURN_IF_ERROR(expansion.AddKeys(0, *block, begin, begin + count));
        HG_RETURN_IF_ERROR(expansion.Finish());
      }
    }
    return OkStatus();
  }

  const StageSetup setup_;
  const TriplePattern& pattern_;
  const std::vector<ValueBound>& bounds_;
  const Cutoff* const cutoff_;  // On the object; null unless a scan goes best first.
  std::vector<Var> variables_;
  std::optional<std::vector<NodeId>> graphs_;
  StatePool<ListReaders> readers_;
  DeferredLookups deferred_{setup_, variables_};
};

}  // namespace

StageOr MakeStage(const Match& match, const StageSetup& setup) {
  if (setup.site.view == nullptr) return Internal("a pattern was planned outside a hop");
  if (match.search) return MakeSearchStage(match, setup);
  if (match.part) return MakeListPartStage(match, setup);
  return std::make_unique<MatchStage>(match, setup);
}

}  // namespace hopgraph
