#include "analytics/input_graph.h"

#include "analytics/name_order.h"
#include "base/sort.h"
#include "exec/batch_ops.h"
#include "expr/value.h"
#include "term/literal.h"

namespace hopgraph::analytics {
namespace {

bool AllBound(const Column& column) { return (column.kinds() & KindBit(Kind::kUnbound)) == 0; }

StatusOr<double> WeightOf(Term predicate) {
  if (!predicate.is_literal()) return 1.0;
  const expr::Value value(predicate);
  const double weight = value.number() != nullptr ? expr::ToDouble(*value.number()) : -1;
  if (std::isfinite(weight) && weight >= 0) return weight + 0.0;  // Never minus zero.
  return InvalidArgument("a weight must be a finite number of at least 0, not {}",
                         ToString(predicate));
}

Status Insert(const ColumnPtr& terms, KeyTable& table, Buffer<uint32_t>& numbers) {
  return table.Insert({&terms, 1}, terms->size(), numbers);
}

// Numbers that sort as the distinct terms do in storage.
Buffer<uint64_t> StorageRanks(const Column& terms) {
  Buffer<uint64_t> ranks(terms.size());
  if (terms.empty()) return ranks;
  if (terms.uniform() && !HasText(terms.kind(0))) {
    std::ranges::copy(terms.payloads(), ranks.begin());
    return ranks;
  }
  Selection rows = RowRange(0, terms.size());
  std::ranges::sort(rows, {}, [&](uint32_t row) { return terms[row]; });
  for (size_t rank = 0; rank < rows.size(); ++rank) ranks[rows[rank]] = rank;
  return ranks;
}

}  // namespace

InputGraph::InputGraph(RequestContext& context, Names& names, std::pmr::memory_resource& memory,
                       const Algorithm& algorithm, const Arguments& arguments)
    : context_(context),
      names_(names),
      memory_(memory),
      algorithm_(algorithm),
      arguments_(arguments),
      table_(std::in_place, 1, context.budget()),
      marked_(Worker::Several<KeyTable>(arguments.markers.size() - 1, 1, context.budget())),
      edges_(&memory),
      weights_(&memory),
      spool_(context.budget()),
      out_degrees_(&memory),
      in_degrees_(&memory),
      seeds_(algorithm.seeds.size(), &memory),
      final_ids_(&memory),
      by_name_(&memory),
      vertices_memory_(context.budget()) {}

Status InputGraph::Add(const Batch& batch, const std::array<Operand, 3>& statement) {
  for (const Operand& operand : statement) {
    const Var* variable = std::get_if<Var>(&operand);
    if (variable != nullptr && batch.column(*variable) == nullptr) return OkStatus();
  }
  const ColumnPtr subjects = ColumnOf(batch, statement[0]);
  const ColumnPtr objects = ColumnOf(batch, statement[2]);
  const auto* predicate = std::get_if<OwnedTerm>(&statement[1]);
  if (predicate != nullptr && !predicate->get().is_literal() &&
      predicate->get() != arguments_.markers[marked_.size()] && AllBound(*subjects) &&
      AllBound(*objects)) {
    return AddEdges(subjects, objects, {});
  }
  return AddMixed(*subjects, *ColumnOf(batch, statement[1]), *objects);
}

Status InputGraph::AddMixed(const Column& subjects, const Column& predicates,
                            const Column& objects) {
  const Column& markers = arguments_.markers;
  // The rows with each marker, and then the edges.
  std::vector<Selection> rows(markers.size());
  Buffer<double> weights;
  for (uint32_t row = 0; row < subjects.size(); ++row) {
    if (!subjects[row].bound() || !predicates[row].bound() || !objects[row].bound()) continue;
    size_t kind = predicates[row] == markers[marked_.size()] ? 0 : marked_.size();
    while (kind < marked_.size() && objects[row] != markers[kind]) ++kind;
    rows[kind].push_back(row);
    if (kind == marked_.size() && algorithm_.shape == Shape::kWeighted) {
      HG_ASSIGN_OR_RETURN(*weights.extend(1), WeightOf(predicates[row]));
    }
  }
  for (size_t kind = 0; kind < marked_.size(); ++kind) {
    if (rows[kind].empty()) continue;
    const std::lock_guard lock(mutex_);
    Buffer<uint32_t> numbers;
    HG_RETURN_IF_ERROR(Insert(Share(subjects.Gather(rows[kind])), marked_[kind], numbers));
  }
  if (rows.back().empty()) return OkStatus();
  if (std::ranges::count(weights, 1.0) == std::ssize(weights)) weights.clear();
  return AddEdges(Share(subjects.Gather(rows.back())), Share(objects.Gather(rows.back())), weights);
}

Status InputGraph::AddEdges(const ColumnPtr& sources, const ColumnPtr& targets,
                            std::span<const double> weights) {
  Buffer<uint32_t> from;
  Buffer<uint32_t> to;
  const std::lock_guard lock(mutex_);
  HG_RETURN_IF_ERROR(Insert(sources, *table_, from));
  HG_RETURN_IF_ERROR(Insert(targets, *table_, to));
  out_degrees_.resize(table_->size());
  in_degrees_.resize(table_->size());
  statements_ += from.size();
  if (!weights.empty()) {
    weighted_ = true;
    weights_.resize(edges_.size(), 1.0);
    weights_.insert(weights_.end(), weights.begin(), weights.end());
  }
  const bool keeps_loops = algorithm_.shape != Shape::kUndirected;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == to[i] && !keeps_loops) continue;
    if (++out_degrees_[from[i]] == 0 || ++in_degrees_[to[i]] == 0) {
      return ResourceExhausted("a vertex has 2^32 statements or more");
    }
    edges_.push_back({from[i], to[i]});
  }
  constexpr size_t kLongestRun = 1 << 18;
  const size_t run = std::min(kLongestRun, context_.budget().limit() >> 10);
  return edges_.size() < run ? OkStatus() : Flush();
}

Status InputGraph::Flush() {
  if (edges_.empty()) return OkStatus();
  if (!weights_.empty()) weights_.resize(edges_.size(), 1.0);
  Packet run(&memory_);
  run.reserve(edges_.size() * sizeof(Edge) + weights_.size() * sizeof(double) +
              2 * sizeof(uint64_t));
  PutArray(run, edges_);
  PutArray(run, weights_);
  edges_.clear();
  weights_.clear();
  return spool_.Append(run);
}

std::string InputGraph::Describe(Term term) const {
  const StatusOr<Column> name = names_.ToNames(context_, Column::Repeat(OwnedTerm(term), 1));
  return ToString(name.ok() ? (*name)[0] : term);
}

Status InputGraph::NumberSeeds() {
  Buffer<uint32_t> numbers;
  for (const auto& [set, vertex] : arguments_.seeds) {
    HG_RETURN_IF_ERROR(Insert(Share(Column::Repeat(vertex, 1)), marked_[set], numbers));
  }
  for (size_t kind = 0; kind < marked_.size(); ++kind) {
    if (marked_[kind].size() > 0 &&
        (kind == seeds_.size() || algorithm_.seeds[kind].adds_vertices)) {
      HG_RETURN_IF_ERROR(Insert(Borrow(marked_[kind].keys(0)), *table_, numbers));
    }
  }
  for (size_t set = 0; set < seeds_.size(); ++set) {
    const SeedSet& declared = algorithm_.seeds[set];
    if (marked_[set].size() == 0) {
      if (!declared.required) continue;
      return InvalidArgument("it needs a {} vertex; mark one with `?v a {}`", declared.name,
                             Describe(arguments_.markers[set]));
    }
    const ColumnPtr terms = Borrow(marked_[set].keys(0));
    table_->Find({&terms, 1}, terms->size(), numbers);
    if (const auto* absent = std::ranges::find(numbers, KeyTable::kAbsent);
        absent != numbers.end()) {
      return InvalidArgument("the {} {} is on no edge of the graph", declared.name,
                             Describe((*terms)[absent - numbers.begin()]));
    }
    seeds_[set].assign(numbers.begin(), numbers.end());
  }
  marked_.clear();
  return OkStatus();
}

void InputGraph::Renumber() {
  const Column& terms = table_->keys(0);
  out_degrees_.resize(terms.size());
  in_degrees_.resize(terms.size());
  // 32 bits of degree, 64 of rank and 32 of the number so far.
  Vector<WideKey> keys(terms.size(), &memory_);
  const Buffer<uint64_t> ranks = StorageRanks(terms);
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint64_t degree =
        std::min<uint64_t>(uint64_t{out_degrees_[i]} + in_degrees_[i], UINT32_MAX);
    keys[i] = {.low = ranks[i] << 32 | i, .high = ~degree << 32 | ranks[i] >> 32};
  }
  SortWideKeys(keys);
  Selection order(keys.size());
  final_ids_.resize(keys.size());
  for (VertexId id = 0; id < keys.size(); ++id) {
    order[id] = static_cast<uint32_t>(keys[id].low);
    final_ids_[order[id]] = id;
  }
  vertices_ = terms.Gather(order);
  for (Vector<uint32_t>* degrees : {&out_degrees_, &in_degrees_}) {
    Vector<uint32_t> ordered(order.size(), &memory_);
    std::ranges::transform(order, ordered.begin(), [&](uint32_t i) { return (*degrees)[i]; });
    degrees->swap(ordered);
  }
  for (Vector<VertexId>& seeds : seeds_) {
    for (VertexId& seed : seeds) seed = final_ids_[seed];
    std::ranges::sort(seeds);
  }
}

Status InputGraph::Finish() {
  HG_RETURN_IF_ERROR(Flush());
  HG_RETURN_IF_ERROR(NumberSeeds());
  // Each of the two sorts holds up to a WideKey for each vertex outside `memory_`.
  const size_t kept = table_->keys(0).bytes();
  HG_RETURN_IF_ERROR(vertices_memory_.Resize(kept + table_->size() * sizeof(WideKey)));
  Renumber();
  table_.reset();
  if (algorithm_.orders_by_name) {
    HG_RETURN_IF_ERROR(OrderByName(context_, names_, vertices_, by_name_));
  }
  return vertices_memory_.Resize(kept);
}

Partitioning InputGraph::Partition(size_t workers) const {
  // A vertex costs about as much as this many ends of edges.
  constexpr uint64_t kVertexWork = 16;
  const auto count = static_cast<VertexId>(vertices_.size());
  const auto work_of = [&](VertexId id) {
    return kVertexWork + out_degrees_[id] + in_degrees_[id];
  };
  uint64_t left = 0;
  for (VertexId id = 0; id < count; ++id) left += work_of(id);
  Partitioning partitioning{{0}};
  for (VertexId id = 0; workers > 1; --workers) {
    for (const uint64_t goal = left - left / workers; left > goal;) left -= work_of(id++);
    partitioning.bounds.push_back(id);
  }
  partitioning.bounds.push_back(count);
  return partitioning;
}

Assignment InputGraph::AssignmentOf(const Partitioning& partitioning, size_t worker) const {
  const VertexId first = partitioning.bounds[worker];
  const size_t count = partitioning.Of(worker).size();
  return {.partitioning = partitioning,
          .index = worker,
          .weighted = weighted_,
          .arguments = arguments_.numbers,
          .seeds = {seeds_.begin(), seeds_.end()},
          .by_name = by_name_,
          .out_degrees = std::span(out_degrees_).subspan(first, count),
          .in_degrees = std::span(in_degrees_).subspan(first, count)};
}

Status InputGraph::ForEachEdgeRun(EdgeVisitor visit) const {
  Vector<Edge> edges(&memory_);
  return spool_.ForEach([&](std::string_view record) {
    HG_RETURN_IF_ERROR(context_.Check());
    Unpacker in(record);
    const std::span<const Edge> spooled = in.GetArray<Edge>();
    edges.resize(spooled.size());
    std::ranges::transform(spooled, edges.begin(), [this](Edge edge) {
      return Edge{final_ids_[edge.from], final_ids_[edge.to]};
    });
    return visit({edges, in.GetArray<double>()});
  });
}

}  // namespace hopgraph::analytics
