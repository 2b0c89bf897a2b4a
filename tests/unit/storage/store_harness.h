#pragma once

#include <memory>

#include "postings/entries.h"
#include "statement_model.h"
#include "status_matchers.h"
#include "storage/store.h"
#include "temporary_folder.h"

namespace hopgraph {

// A store in a temporary folder. RocksDB has a budget of its own, so the store's can be tiny.
struct StoreHarness {
  explicit StoreHarness(const StoreOptions& options = {}, size_t memory = 256 << 20)
      : options(options), budget(memory) {
    Reopen();
  }

  void Reopen();
  void Commit(Timestamp at, const Update& update, Namespace space = kDefaultNamespace);
  void SetIndexes(Timestamp at, NodeId predicate, const std::vector<Tokenizer>& tokenizers);
  void AwaitIndexes() const;
  std::unique_ptr<StoreView> View(Timestamp at) const { return store->View(kDefaultNamespace, at); }
  size_t CountKeys(kv::Area area) const;

  const StoreOptions options;
  TemporaryFolder folder;
  MemoryBudget database_budget{256 << 20};
  MemoryBudget budget;
  std::unique_ptr<kv::Database> database;
  std::unique_ptr<Store> store;
};

// What a family must hold. Digests are made in `arena`.
std::set<Entry> EntriesOf(const StatementSet& model, NodeId predicate, Family family,
                          TextArena& arena);

// Holds every way of reading `view` to `model`, with probes drawn from `random`. That includes
// the token indexes that it gives.
void ExpectReads(const StoreView& view, const StatementSet& model, RandomStatements& random);

}  // namespace hopgraph
