#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "catalog/catalog.h"
#include "dictionary/dictionary.h"
#include "kv/database.h"
#include "storage/store.h"
#include "txn/entry.h"
#include "txn/replica_state.h"
#include "txn/transaction_id.h"

namespace hopgraph {

// One server's share of the data, as a function of the log: the catalog, the tablets placed on the
// server, and the dictionary if it is kFirstServer. One thread at a time may call Apply or Restore;
// all else is thread-safe.
class Replica {
 public:
  // `token` is that of this server's ServerRecord. `database` and `budget` must outlive the result.
  static StatusOr<std::unique_ptr<Replica>> Open(kv::Database& database, uint64_t token,
                                                 MemoryBudget& budget);

  // Applies the group that ends at `end`, and makes it readable. After one failure every call
  // fails, so that no group is ever skipped.
  Status Apply(const LogPosition& end, std::string_view group);
  // The failure of Apply, if any.
  Status health() const;

  Progress progress() const;
  Timestamp timestamp() const;
  // The timestamp at which a transaction committed, or 0 if it has not. Fails if that is lost.
  StatusOr<Timestamp> CommitOf(TransactionId id) const;
  std::vector<IndexBuild> IndexBuilds(Namespace space) const;
  // Waits until the commits through `timestamp` and the names below `id_limit` can be read.
  Status Await(const RequestContext& context, Timestamp timestamp, NodeId id_limit) const;
  // Makes what has been applied durable, and returns how far that is.
  StatusOr<LogPosition> Sync();

  // All that a server without tablets needs in order to follow the log from `at`, which came
  // from progress().
  std::string Checkpoint(const Progress& at) const;
  // For a replica that has applied nothing.
  Status Restore(std::string_view checkpoint);

  // May be ahead of progress().catalog_version.
  const Catalog& catalog() const { return catalog_; }
  MemoryBudget& budget() const { return budget_; }
  Store& store() const { return *store_; }
  Names& dictionary() const { return *dictionary_; }

 private:
  Replica(kv::Database& database, uint64_t token, MemoryBudget& budget)
      : database_(database), token_(token), budget_(budget) {}

  Status Load();
  Status ApplyGroup(std::string_view group, Progress& next);
  Status ApplyEntry(const Entry& entry, Progress& next, kv::Batch& batch);
  Status BindNames(const Entry& entry, Progress& next, kv::Batch& batch);
  // Gives the store the token indexes of the newest schema, if the tablet is here.
  Status SetIndexes(Namespace space, Timestamp at, NodeId predicate);
  Status StartSeededIndexes();
  Status KeepPart(const Entry& entry, kv::Batch& batch);
  Status CommitStaged(const Entry& entry, kv::Batch& batch);
  Status DeleteKeys(std::string_view prefix, kv::Batch& batch);
  Status ApplyWrites(const Entry& commit, std::string_view encoded);
  // Decodes a write set without the tablets of other servers.
  StatusOr<WriteSet> OwnWrites(Namespace space, std::string_view encoded) const;
  void Publish(Progress progress);

  kv::Database& database_;
  const uint64_t token_;
  MemoryBudget& budget_;
  Catalog catalog_;
  std::unique_ptr<Dictionary> dictionary_;
  std::unique_ptr<Store> store_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any advanced_;
  Progress progress_;
  Status health_;
};

}  // namespace hopgraph
