#include "loader/tablets.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "catalog/family.h"
#include "loader/entry_sorter.h"
#include "loader/memory_sort.h"
#include "storage/index_key.h"
#include "storage/tablet_builder.h"

namespace hopgraph::loader {
namespace {

bool IsNamed(Family family) { return family >= Family::kNamedForward; }

// The entry that `family` has for a statement of its kind of graph.
Entry EntryOf(Family family, const Quads& quads, size_t row, TextArena& digests) {
  const Term subject = quads.subjects[row];
  const Term object = quads.objects[row];
  const Term graph = quads.graphs[row];
  if (family == Family::kByGraph) return {graph, subject, object};
  if (family == Family::kForward || family == Family::kNamedForward) {
    return {subject, object, graph};
  }
  return {IndexKey(object, digests), subject, graph};
}

// The work of one TabletBuilder: a family of a lone predicate, or all of a partition of several.
struct Task {
  const Partition* partition;
  std::vector<Family> families;

  uint64_t cost() const { return partition->bytes * families.size(); }
};

// The costliest first, so that the workers end together.
std::vector<Task> PlanTasks(const std::vector<Partition>& partitions) {
  std::vector<Task> tasks;
  for (const Partition& partition : partitions) {
    for (size_t number = 0; number < kFamilyCount; ++number) {
      const auto family = static_cast<Family>(number);
      if ((IsNamed(family) ? partition.named_rows : partition.default_rows) == 0) continue;
      if (tasks.empty() || tasks.back().partition != &partition || partition.predicate_count == 1) {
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
  TaskRunner(const Workspace& workspace, TabletBuilder& builder, PhaseProgress& progress)
      : workspace_(workspace), builder_(builder), progress_(progress) {}

  // Returns the number of distinct statements written.
  StatusOr<uint64_t> Run(const Task& task) {
    HG_RETURN_IF_ERROR(task.partition->predicate_count == 1
                           ? BuildLone(task.partition->statements, task.families[0])
                           : BuildSeveral(task.partition->statements, task.families));
    HG_RETURN_IF_ERROR(builder_.Finish());
    return statements_;
  }

 private:
  Status BuildLone(const Spill& statements, Family family) {
    EntrySorter sorter(workspace_, workspace_.worker_bytes);
    NodeId predicate = 0;
    HG_RETURN_IF_ERROR(ForEachRecord(statements, [&](ByteReader& in) {
      HG_ASSIGN_OR_RETURN(const Quads quads, DecodeQuads(in));
      predicate = quads.predicates[0].payload;
      return Collect(quads, 0, quads.size(), family, sorter);
    }));
    return Write(predicate, family, sorter);
  }

  Status BuildSeveral(const Spill& statements, std::span<const Family> families) {
    HG_ASSIGN_OR_RETURN(const Quads quads, ReadByPredicate(statements));
    const std::span<const NodeId> predicates = quads.predicates.payloads();
    for (size_t begin = 0, end = 0; begin < quads.size(); begin = end) {
      end = std::ranges::upper_bound(predicates, predicates[begin]) - predicates.begin();
      for (const Family family : families) {
        EntrySorter sorter(workspace_, workspace_.worker_bytes / 3 * 2);
        HG_RETURN_IF_ERROR(Collect(quads, begin, end, family, sorter));
        HG_RETURN_IF_ERROR(Write(predicates[begin], family, sorter));
      }
    }
    return OkStatus();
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
      if (quads.graphs[row].bound() != IsNamed(family)) continue;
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
  TabletBuilder& builder_;
  PhaseProgress& progress_;
  uint64_t statements_ = 0;
};

}  // namespace

StatusOr<Tablets> BuildTablets(const Workspace& workspace, std::vector<Partition> partitions,
                               const BulkLoader::Progress& progress) {
  uint64_t entries = 0;
  for (const Partition& partition : partitions) {
    entries += 2 * partition.default_rows + 3 * partition.named_rows;
  }
  PhaseProgress phase(progress, "building tablets", entries);
  const std::vector<Task> tasks = PlanTasks(partitions);
  const auto store =
      StoreBuilder::Make(workspace.database, workspace.folder, kDefaultNamespace, workspace.budget);
  std::atomic<uint64_t> statements = 0;
  HG_RETURN_IF_ERROR(workspace.ForEach(tasks.size(), [&](size_t task) {
    const auto builder = store->NewTabletBuilder();
    HG_ASSIGN_OR_RETURN(const uint64_t count,
                        TaskRunner(workspace, *builder, phase).Run(tasks[task]));
    statements += count;
    return OkStatus();
  }));
  partitions.clear();
  HG_ASSIGN_OR_RETURN(auto tables, store->Finish());
  return Tablets{statements, std::move(tables)};
}

}  // namespace hopgraph::loader
