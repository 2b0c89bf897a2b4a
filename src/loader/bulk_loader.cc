#include "loader/bulk_loader.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <system_error>
#include <vector>

#include <utility>
#include "base/parallel.h"
#include "cluster/seed.h"
#include "dql/mutation.h"
#include "kv/database.h"
#include "loader/edge_settler.h"
#include "loader/intake.h"
#include "loader/numbering.h"
#include "loader/partitioning.h"
#include "loader/tablets.h"
#include "loader/workspace.h"
#include "term/uid.h"

namespace hopgraph {
namespace loader {
namespace {

std::vector<NodeId> UsedPredicates(const Input& input) {
  std::vector<NodeId> ids;
  for (const PredicateFacts& predicate : input.predicates) {
    if (predicate.rows() > 0) ids.push_back(predicate.id);
  }
  std::ranges::sort(ids);
  return ids;
}

Quads MarkedQuads(const dql::Edges& edges, uint64_t order) {
  Quads quads{.subjects = edges.subjects, .objects = edges.objects};
  absl::flat_hash_map<Term, Term, TermHash> iris;
  for (size_t row = 0; row < edges.size(); ++row) {
    const auto [iri, added] = iris.try_emplace(edges.predicates[row]);
    if (added) {
      iri->second =
          quads.predicates.arena().Make(Kind::kName, IriOfPredicate(iri->first.text().value()));
    }
    quads.predicates.Append(iri->second);
    quads.graphs.Append(MarkOf(order + row, edges.facets[row], quads.graphs.arena()));
  }
  return quads;
}

// Gives the predicates of `schema` their ids, and returns those in which statements can compete.
// `numbers` are the predicates' numbers in `input`.
Contested ApplySchema(const Input& input, std::span<const uint32_t> numbers, SchemaChange& schema) {
  std::vector<const PredicateSchema*> by_number(input.predicates.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    schema.predicates[i].id = input.predicates[numbers[i]].id;
    by_number[numbers[i]] = &schema.predicates[i];
  }
  Contested contested;
  for (size_t number = 0; number < by_number.size(); ++number) {
    const PredicateSchema* entry = by_number[number];
    if (input.predicates[number].has_facets ||
        (entry != nullptr && (!entry->list || entry->unique))) {
      contested.emplace(input.predicates[number].id, entry);
    }
  }
  return contested;
}

// Keeps the store open throughout, which shuts out servers and other loads.
class TableLoader final : public BulkLoader {
 public:
  TableLoader(std::unique_ptr<kv::Database> store, Workspace workspace, Reservation memory)
      : store_(std::move(store)),
        workspace_(std::move(workspace)),
        memory_(std::move(memory)),
        intake_(workspace_) {}

  ~TableLoader() override {
    std::error_code ignored;  // The next load tries again.
    std::filesystem::remove_all(workspace_.folder, ignored);
  }

  Status Add(const Quads& quads) override { return intake_.Add(quads); }

  Status AddEdges(const dql::Edges& edges, uint64_t order) override {
    return intake_.Add(MarkedQuads(edges, order), /*marked=*/true);
  }

  StatusOr<uint64_t> Finish(const Progress& progress, SchemaChange schema) override {
    Column iris;
    for (const PredicateSchema& predicate : schema.predicates) {
      iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(predicate.name)));
    }
    HG_ASSIGN_OR_RETURN(const std::vector<uint32_t> numbers, intake_.Declare(iris));
    HG_ASSIGN_OR_RETURN(Input input, intake_.Finish());
    if (input.runs.empty()) return 0;
    HG_ASSIGN_OR_RETURN(const Numbering numbering,
                        NumberNodes(workspace_, *store_, input, progress));
    kv::Batch catalog;
    const Contested contested = ApplySchema(input, numbers, schema);
    SeedCatalog(UsedPredicates(input), numbering.next_id, catalog, schema, input.uids);
    HG_ASSIGN_OR_RETURN(auto partitions,
                        PartitionStatements(workspace_, std::move(input), progress));
    const auto builder =
        StoreBuilder::Make(*store_, workspace_.folder, kDefaultNamespace, workspace_.budget);
    HG_ASSIGN_OR_RETURN(
        const uint64_t statements,
        BuildTablets(workspace_, std::exchange(partitions, {}),
                     {contested, [&] { return builder->NewTabletBuilder(); }}, progress));
    HG_ASSIGN_OR_RETURN(std::vector<std::filesystem::path> tables, builder->Finish());
    tables.insert(tables.end(), numbering.tables.begin(), numbering.tables.end());
    HG_RETURN_IF_ERROR(
        store_->WriteTable(catalog, tables.emplace_back(workspace_.folder / "catalog.sst")));
    HG_RETURN_IF_ERROR(store_->Ingest(tables));
    return statements;
  }

 private:
  const std::unique_ptr<kv::Database> store_;
  const Workspace workspace_;
  const Reservation memory_;
  Intake intake_;
};

}  // namespace
}  // namespace loader

StatusOr<std::unique_ptr<BulkLoader>> BulkLoader::Open(const std::filesystem::path& data,
                                                       MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(auto store, kv::Database::Open(StoreFolder(data), budget));
  // Inside the store's folder, so that it is ours to delete and on the store's file system.
  const std::filesystem::path scratch = StoreFolder(data) / "loading";
  std::error_code error;
  std::filesystem::remove_all(scratch, error);
  HG_ASSIGN_OR_RETURN(const bool has_held_data, HasHeldData(data, *store));
  if (has_held_data) return nullptr;

  // The other half is for parsers, RocksDB, the store's builder, and what grows with the number of
  // predicates and runs.
  loader::Workspace workspace = loader::PlanWorkspace(budget, budget.limit() / 2, scratch);
  Reservation memory(budget);
  HG_RETURN_IF_ERROR(memory.Resize(workspace.total_bytes()));
  if (!error) std::filesystem::create_directory(scratch, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot prepare " + scratch.string());
  return std::make_unique<loader::TableLoader>(std::move(store), std::move(workspace),
                                               std::move(memory));
}

}  // namespace hopgraph
