#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "term/quads.h"

namespace hopgraph {

namespace dql {
struct Edges;
}  // namespace dql

// Fills a data folder that has never held data, bypassing the log, in memory bounded by the budget.
// Nothing shows in the folder until Finish succeeds, whenever the process dies.
class BulkLoader {
 public:
  // Told, from one thread at a time, what Finish is doing and how far that is, from 0 to 1.
  using Progress = std::function<void(std::string_view phase, double fraction)>;

  // Returns null if the folder has held data; it then takes loads through its log.
  static StatusOr<std::unique_ptr<BulkLoader>> Open(const std::filesystem::path& data,
                                                    MemoryBudget& budget);
  virtual ~BulkLoader() = default;

  // Nodes are kName terms. Thread-safe.
  virtual Status Add(const Quads& quads) = 0;
  // Takes what a DgraphReader emits. Blank nodes get uids, and of the statements for one place the
  // last counts. Thread-safe. A load takes either these or Quads.
  virtual Status AddEdges(const dql::Edges& edges, uint64_t order) = 0;
  // Builds and publishes the store, durably, and returns the number of distinct statements.
  // `schema` is what the edges obey; its ids are set here.
  virtual StatusOr<uint64_t> Finish(const Progress& progress, SchemaChange schema) = 0;
  StatusOr<uint64_t> Finish(const Progress& progress) { return Finish(progress, {}); }
};

}  // namespace hopgraph
