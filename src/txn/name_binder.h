#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "term/column.h"
#include "txn/replica.h"

namespace hopgraph {

// Gives ids to names. Callers look their names up in the dictionary side by side, and then take
// turns to bind the rest; the binder remembers what was bound in between. Thread-safe.
class NameBinder {
 public:
  explicit NameBinder(const Replica& replica) : replica_(replica) {}

  // Returns the id limit to look up under. Names bound from there on are remembered until End.
  NodeId Begin(Namespace space);
  void End(Namespace space, NodeId id_limit);

  // Replaces each kName of `terms`, and adds to `group` the entry that binds the new ones. Groups
  // must reach the log in the order of these calls.
  Status Bind(Namespace space, Column& terms, std::string& group);

 private:
  // Only the thread whose turn it is uses these.
  struct Recent {
    NodeId first = 0;  // The id of the first name of `batches`.
    NodeId next = 0;
    std::deque<Column> batches;
    absl::flat_hash_map<Term, NodeId, TermHash> ids;
  };

  void Forget(Namespace space, Recent& recent);

  const Replica& replica_;
  std::map<Namespace, Recent> recent_;
  std::mutex mutex_;
  std::map<Namespace, std::multiset<NodeId>> lookups_;
};

}  // namespace hopgraph
