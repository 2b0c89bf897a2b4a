// Writes tablets as table files: all those of a fresh store, or some for Store::Ingest.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "catalog/family.h"
#include "kv/database.h"
#include "postings/entries.h"
#include "storage/store.h"

namespace hopgraph {

// Writes any number of tablets into a fixed number of files. Not thread-safe.
class TabletBuilder {
 public:
  virtual ~TabletBuilder() = default;

  // Adds the next entries of a family, laid out as catalog/family.h says, with IndexKey already
  // applied to the keys of the reverse families. (predicate, family) never descends from call to
  // call, and all the entries of one such pair ascend strictly and go to one builder. Chunks may
  // have any size and may end within a list. Their text is needed only during the call.
  // kFacets takes one entry for each edge of kForward that has facets. Token families are refused:
  // Store::SetIndexes builds them.
  virtual Status Add(NodeId predicate, Family family, const Entries& entries) = 0;
  virtual Status Finish() = 0;
};

// Takes the bytes of one table file, and then its summary.
class TableDestination {
 public:
  virtual ~TableDestination() = default;

  virtual Status Append(std::string_view bytes) = 0;
  virtual Status Finish(std::string_view summary) = 0;
};

// Builds one table for Store::Ingest. If nothing is added, `destination` hears nothing.
std::unique_ptr<TabletBuilder> StreamTablets(std::unique_ptr<TableDestination> destination,
                                             Namespace space, MemoryBudget& budget,
                                             const StoreOptions& options = {});

// Builds a fresh store, at timestamp 0, for one kv::Database::Ingest. Thread-safe. Must outlive its
// tablet builders.
class StoreBuilder {
 public:
  // Files go to `folder`, which must exist, and are named "tablets-*.sst".
  static std::unique_ptr<StoreBuilder> Make(const kv::Database& database,
                                            const std::filesystem::path& folder, Namespace space,
                                            MemoryBudget& budget, const StoreOptions& options = {});
  virtual ~StoreBuilder() = default;

  // Builders may run at once and in any order. Give each a contiguous range of (predicate, family)
  // pairs: RocksDB has to compact files whose ranges interleave. kGraphRegistry is a tablet like
  // any other, with the families kForward and kReverse.
  virtual std::unique_ptr<TabletBuilder> NewTabletBuilder() = 0;

  // Once every tablet builder has finished, adds the predicate index and returns all the files to
  // ingest; none if nothing was added.
  virtual StatusOr<std::vector<std::filesystem::path>> Finish() = 0;
};

}  // namespace hopgraph
