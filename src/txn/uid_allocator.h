#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "txn/free_uids.h"
#include "txn/replica.h"

namespace hopgraph {

// Hands out uids from memory. The log's free runs are narrower than these by a lease, so most calls
// write nothing, and a successor that starts from the log repeats no uid. Thread-safe.
class UidAllocator {
 public:
  struct Grant {
    NodeId first = 0;
    // If false, the grant holds only once an AddLease that follows it is durable.
    bool leased = true;
  };

  explicit UidAllocator(const Replica& replica) : replica_(replica) {}

  // As Cluster::AllocateNodes.
  StatusOr<Grant> Allocate(Namespace space, uint64_t count, std::span<const NodeId> chosen);
  // Adds to `group` the entry that covers every grant so far. Groups must reach the log in the
  // order of these calls.
  void AddLease(Namespace space, std::string& group);
  uint64_t Count(Namespace space);

 private:
  UidState& StateLocked(Namespace space);

  const Replica& replica_;
  std::mutex mutex_;
  std::map<Namespace, UidState> states_;
};

}  // namespace hopgraph
