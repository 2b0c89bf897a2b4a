#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "catalog/schema.h"
#include "dql_write/edge_writer.h"
#include "loader/dgraph_files.h"

namespace hopgraph {

// The schema that a load of Dgraph's files writes under: the store's, with the schema file and then
// what the data implies laid over it. Entries are added, and never change. Thread-safe.
class LoadSchema final : public SchemaView {
 public:
  // What a store that has held data brings. Both must outlive the schema.
  struct Store {
    const SchemaView& schema;
    dql::Destination& destination;
  };

  // Without a store, all ids are 0.
  static StatusOr<std::unique_ptr<LoadSchema>> Make(const DgraphLoadOptions& options,
                                                    MemoryBudget& budget,
                                                    std::optional<Store> store = std::nullopt);

  // The entry of the predicate of `edges` at `row`, which is inferred from that row if there is
  // none yet. Null for an open predicate.
  StatusOr<const PredicateSchema*> Meet(const dql::Edges& edges, size_t row);
  // What the store's schema must gain.
  SchemaChange Change() const;
  // The store's entries that were met, and that the load leaves as they are.
  std::vector<const PredicateSchema*> Borrowed() const;
  std::vector<std::string> OpenPredicates() const;

  uint64_t epoch() const override { return store_ ? store_->schema.epoch() : 0; }
  bool empty() const override { return false; }  // There is always dgraph.type.
  const PredicateSchema* Find(std::string_view name) const override;
  const PredicateSchema* Find(NodeId predicate) const override;
  // These three know only what the load brings.
  const TypeSchema* FindType(std::string_view name) const override;
  std::vector<const PredicateSchema*> Predicates() const override;
  std::vector<const TypeSchema*> Types() const override;

 private:
  LoadSchema(MemoryBudget& budget, std::optional<Store> store) : store_(store), memory_(budget) {}

  Status Declare(const DgraphLoadOptions& options);
  StatusOr<NodeId> IdOf(std::string_view name) const;
  StatusOr<const PredicateSchema*> Add(PredicateSchema predicate);

  const std::optional<Store> store_;
  std::vector<TypeSchema> types_;
  mutable std::mutex mutex_;  // Guards the rest, and the use of the store's destination.
  std::map<std::string, PredicateSchema, std::less<>> added_;
  std::map<NodeId, const PredicateSchema*> added_by_id_;
  std::set<const PredicateSchema*> borrowed_;
  std::set<std::string, std::less<>> open_;
  Reservation memory_;
};

}  // namespace hopgraph
