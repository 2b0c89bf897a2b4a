#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "catalog/pending_writes.h"
#include "txn/replica.h"
#include "txn/transaction_id.h"

namespace hopgraph {

// The interactive transactions of one sequencer: their ids, their pending writes and how they
// ended. One that has only read has no entry. Thread-safe.
class TransactionTable {
 public:
  // The writes of a transaction, and for each predicate the oldest schema they were checked under.
  struct Pending {
    std::shared_ptr<const PendingWrites> read;           // As the last read saw them. May be null.
    std::vector<std::shared_ptr<const WriteSet>> steps;  // Those since.
    absl::flat_hash_map<NodeId, uint64_t> schema_epochs;

    void NoteEpoch(const WriteSet& writes, uint64_t schema_epoch);
  };
  // Either the transaction has committed before, or the caller must now try and call EndCommit.
  struct Claim {
    std::optional<uint64_t> committed;
    Pending pending;
  };

  // Transactions whose snapshots are no newer than the replica is now belong to predecessors.
  explicit TransactionTable(const Replica& replica);

  // Empty if the newest timestamp has no ids left, or is a predecessor's.
  std::optional<TransactionId> NewId();
  // The writes so far, or null.
  StatusOr<std::shared_ptr<const PendingWrites>> Writes(Namespace space, TransactionId id);
  // `writes` own their text, and took `bytes` when encoded.
  Status Add(Namespace space, TransactionId id, WriteSet writes, size_t bytes,
             uint64_t schema_epoch);
  // Waits if another commit of the transaction is under way.
  StatusOr<Claim> BeginCommit(const RequestContext& context, TransactionId id);
  void EndCommit(TransactionId id, const StatusOr<uint64_t>& outcome);
  // Fails if the transaction has committed, or may have.
  Status Abort(const RequestContext& context, TransactionId id);
  // Aborts the transactions with writes that nobody has used for `idle`.
  void Expire(std::chrono::milliseconds idle);

 private:
  struct Open {
    Open(Namespace owner, MemoryBudget& budget) : space(owner), memory(budget) {}

    const Namespace space;
    Pending pending;
    Reservation memory;
    RequestContext::Clock::time_point touched;
    bool committing = false;
  };

  Status CheckIssuedLocked(TransactionId id) const;
  // Null for a transaction that is open but has not written. Aborted for one that is not open.
  StatusOr<Open*> FindLocked(Namespace space, TransactionId id);
  void EndLocked(TransactionId id, uint64_t outcome);

  const Replica& replica_;
  const Timestamp start_;
  const size_t most_outcomes_;
  const size_t most_pending_bytes_;

  std::mutex mutex_;
  std::condition_variable_any commit_ended_;
  TransactionId last_id_ = 0;
  absl::node_hash_map<TransactionId, Open> open_;
  size_t pending_bytes_ = 0;
  absl::btree_map<TransactionId, uint64_t> outcomes_;
  Reservation outcome_memory_;
  // An id up to this one that has no entry may have had one, here or at a predecessor.
  TransactionId forgotten_through_;
};

}  // namespace hopgraph
