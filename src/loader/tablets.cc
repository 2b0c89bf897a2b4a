#include "loader/tablets.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "base/sort.h"
#include "catalog/family.h"
#include "loader/edge_settler.h"
#include "loader/entry_sorter.h"
#include "storage/index_key.h"
#include "storage/tablet_builder.h"
#include "term/literal.h"

namespace hopgraph::loader {
namespace {

bool IsNamed(Family family) { return family >= Family::kNamedForward; }

// The entry that `family` has for a statement of its kind of graph.
Entry EntryOf(Family family, const Quads& quads, size_t row, TextArena& digests) {
  const Term subject = quads.subjects[row];
  const Term object = quads.objects[row];
  const Term graph = IsNamed(family) ? quads.graphs[row] : Term();
  if (family == Family::kByGraph) return {graph, subject, object};
  if (family == Family::kForward || family == Family::kNamedForward) {
    return {subject, object, graph};
  }
  return {IndexKey(object, digests), subject, graph};
}

// `reverse` is the next chunk of that family, and `last` the value before it.
Status CheckUnique(const PredicateSchema& predicate, const Entries& reverse, OwnedTerm& last) {
  for (size_t row = 0; row < reverse.size(); ++row) {
    const Term value = reverse.keys[row];
    if (value != (row == 0 ? last.get() : reverse.keys[row - 1])) continue;
    return InvalidArgument("'{}' is @unique, but several nodes have {}", predicate.name,
                           value.kind == Kind::kDigest ? "the same long value" : ToString(value));
  }
  last = OwnedTerm(reverse.keys[reverse.size() - 1]);
  return OkStatus();
}

// The work of one TabletBuilder: a family of a lone predicate, or all of a partition of several, or
// all of a contested predicate.
struct Task {
  const Partition* partition;
  std::vector<Family> families;

  uint64_t cost() const { return partition->bytes * families.size(); }
};

// The costliest first, so that the workers end together.
std::vector<Task> PlanTasks(const std::vector<Partition>& partitions, const Contested& contested) {
  std::vector<Task> tasks;
  for (const Partition& partition : partitions) {
    const bool split =
        partition.predicate_count == 1 && !contested.contains(partition.first_predicate);
    for (size_t number = 0; number < kFamilyCount; ++number) {
      const auto family = static_cast<Family>(number);
      if ((IsNamed(family) ? partition.named_rows : partition.default_rows) == 0) continue;
      if (tasks.empty() || tasks.back().partition != &partition || split) {
        tasks.push_back({&partition});
      }
      tasks.back().families.push_back(family);
    }
  }
  std::ranges::stable_sort(tasks, std::greater(), &Task::cost);
  return tasks;
}

class TaskRunner {
 public:
  TaskRunner(const Workspace& workspace, const TabletPlan& plan, TabletBuilder& builder,
             PhaseProgress& progress)
      : workspace_(workspace), plan_(plan), builder_(builder), progress_(progress) {}

  // Returns the number of distinct statements written.
  StatusOr<uint64_t> Run(const Task& task) {
    HG_RETURN_IF_ERROR(task.partition->predicate_count == 1
                           ? BuildLone(*task.partition, task.families[0])
                           : BuildSeveral(task.partition->statements, task.families));
    HG_RETURN_IF_ERROR(builder_.Finish());
    return statements_;
  }

 private:
  // Calls its argument with ranges of rows that together are the statements of a predicate.
  using VisitRows = absl::FunctionRef<Status(const Quads& quads, size_t begin, size_t end)>;
  using Source = absl::FunctionRef<Status(VisitRows)>;

  Status BuildLone(const Partition& partition, Family family) {
    const auto source = [&](VisitRows visit) {
      return ForEachRecord(partition.statements, [&](ByteReader& in) -> Status {
        HG_ASSIGN_OR_RETURN(const Quads quads, DecodeQuads(in));
        return visit(quads, 0, quads.size());
      });
    };
    return Build(partition.first_predicate, {&family, 1}, source, workspace_.worker_bytes);
  }

  Status BuildSeveral(const Spill& statements, std::span<const Family> families) {
    HG_ASSIGN_OR_RETURN(const Quads quads, ReadByPredicate(statements));
    const std::span<const NodeId> predicates = quads.predicates.payloads();
    for (size_t begin = 0, end = 0; begin < quads.size(); begin = end) {
      end = std::ranges::upper_bound(predicates, predicates[begin]) - predicates.begin();
      const auto source = [&](VisitRows visit) { return visit(quads, begin, end); };
      HG_RETURN_IF_ERROR(
          Build(predicates[begin], families, source, workspace_.worker_bytes / 3 * 2));
    }
    return OkStatus();
  }

  Status Build(NodeId predicate, std::span<const Family> families, Source source,
               size_t memory_bytes) {
    if (!plan_.wanted(predicate)) return OkStatus();
    if (plan_.contested.contains(predicate)) return BuildContested(predicate, source, memory_bytes);
    for (const Family family : families) {
      EntrySorter sorter(workspace_, memory_bytes);
      HG_RETURN_IF_ERROR(source([&](const Quads& quads, size_t begin, size_t end) {
        return Collect(quads, begin, end, family, sorter);
      }));
      HG_RETURN_IF_ERROR(Write(predicate, family, sorter));
    }
    return OkStatus();
  }

  // The other families are made of the statements that win their place in the forward one.
  Status BuildContested(NodeId predicate, Source source, size_t memory_bytes) {
    const PredicateSchema* schema = plan_.contested.at(predicate);
    EntrySorter marked(workspace_, memory_bytes / 2);
    EntrySorter reverse(workspace_, memory_bytes / 3);
    EntrySorter facets(workspace_, memory_bytes / 6);
    HG_RETURN_IF_ERROR(source([&](const Quads& quads, size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        HG_RETURN_IF_ERROR(
            marked.Add({quads.subjects[row], quads.objects[row], quads.graphs[row]}));
      }
      progress_.Advance(2 * (end - begin));
      return OkStatus();
    }));
    const auto take = [&](const EdgeSettler::Settled& settled) {
      if (settled.edges.empty()) return OkStatus();
      TextArena digests;
      for (size_t row = 0; row < settled.edges.size(); ++row) {
        const Entry edge = settled.edges[row];
        HG_RETURN_IF_ERROR(reverse.Add({IndexKey(edge.target, digests), edge.key}));
      }
      for (size_t row = 0; row < settled.facets.size(); ++row) {
        HG_RETURN_IF_ERROR(facets.Add(settled.facets[row]));
      }
      statements_ += settled.edges.size();
      return builder_.Add(predicate, Family::kForward, settled.edges);
    };
    EdgeSettler settler(schema);
    HG_RETURN_IF_ERROR(
        marked.Drain([&](const Entries& chunk) { return take(settler.Add(chunk)); }));
    HG_RETURN_IF_ERROR(take(settler.Finish()));
    OwnedTerm last_value;
    HG_RETURN_IF_ERROR(reverse.Drain([&](const Entries& chunk) {
      if (schema != nullptr && schema->unique) {
        HG_RETURN_IF_ERROR(CheckUnique(*schema, chunk, last_value));
      }
      return builder_.Add(predicate, Family::kReverse, chunk);
    }));
    return Write(predicate, Family::kFacets, facets);
  }

  static StatusOr<Quads> ReadByPredicate(const Spill& statements) {
    constexpr std::array kColumns = {&Quads::subjects, &Quads::predicates, &Quads::objects,
                                     &Quads::graphs};
    Quads all;
    HG_RETURN_IF_ERROR(ForEachRecord(statements, [&](ByteReader& in) {
      HG_ASSIGN_OR_RETURN(const Quads quads, DecodeQuads(in));
      for (const auto column : kColumns) (all.*column).AppendCopies(quads.*column);
      return OkStatus();
    }));
    Buffer<WideKey> keys(all.size());
    for (size_t row = 0; row < all.size(); ++row) keys[row] = {row, all.predicates[row].payload};
    SortWideKeys(keys);
    Selection order(all.size());
    std::ranges::transform(keys, order.begin(), &WideKey::low);
    for (const auto column : kColumns) all.*column = (all.*column).Gather(order);
    return all;
  }

  Status Collect(const Quads& quads, size_t begin, size_t end, Family family, EntrySorter& sorter) {
    TextArena digests;
    size_t count = 0;
    for (size_t row = begin; row < end; ++row) {
      if (IsGraph(quads.graphs[row]) != IsNamed(family)) continue;
      HG_RETURN_IF_ERROR(sorter.Add(EntryOf(family, quads, row, digests)));
      ++count;
    }
    progress_.Advance(count);
    return OkStatus();
  }

  Status Write(NodeId predicate, Family family, EntrySorter& sorter) {
    const bool counted = predicate != kGraphRegistry &&
                         (family == Family::kForward || family == Family::kNamedForward);
    return sorter.Drain([&](const Entries& entries) {
      if (counted) statements_ += entries.size();
      return builder_.Add(predicate, family, entries);
    });
  }

  const Workspace& workspace_;
  const TabletPlan& plan_;
  TabletBuilder& builder_;
  PhaseProgress& progress_;
  uint64_t statements_ = 0;
};

}  // namespace

StatusOr<uint64_t> BuildTablets(const Workspace& workspace,
                                const std::vector<Partition>& partitions, const TabletPlan& plan,
                                const BulkLoader::Progress& progress) {
  uint64_t entries = 0;
  for (const Partition& partition : partitions) {
    entries += 2 * partition.default_rows + 3 * partition.named_rows;
  }
  PhaseProgress phase(progress, "building tablets", entries);
  const std::vector<Task> tasks = PlanTasks(partitions, plan.contested);
  std::atomic<uint64_t> statements = 0;
  HG_RETURN_IF_ERROR(workspace.ForEach(tasks.size(), [&](size_t task) {
    const auto builder = plan.new_builder();
    HG_ASSIGN_OR_RETURN(const uint64_t count,
                        TaskRunner(workspace, plan, *builder, phase).Run(tasks[task]));
    statements += count;
    return OkStatus();
  }));
  return statements.load();
}

}  // namespace hopgraph::loader
