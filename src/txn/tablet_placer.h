#pragma once

#include <absl/container/flat_hash_set.h>

#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.h"

namespace hopgraph {

// Makes the catalog changes that a write needs first. Those of the group being written are not in
// the catalog yet, so it remembers them. Not thread-safe.
class TabletPlacer {
 public:
  explicit TabletPlacer(const Catalog& catalog) : catalog_(catalog) {}

  // A new tablet goes to the serving servers that have the fewest pieces, in as many zones as there
  // are. Returns whether it was new, in which case it counts as having values.
  bool Place(Namespace space, NodeId predicate, std::string& changes);
  // Places the tablet if it is new, and then notes that it has no values yet.
  void Reserve(Namespace space, NodeId predicate, std::string& changes);
  // Places the tablet, and notes that it may have values.
  void Fill(Namespace space, NodeId predicate, std::string& changes);

  // New tablets avoid these servers as long as there are others. Thread-safe.
  void SetAway(std::set<ServerId> servers);

 private:
  ServerList ChooseHolders(bool counted);

  const Catalog& catalog_;
  // The tablets placed since the catalog was at `placed_since_`, and the counts that result.
  Catalog::Version placed_since_ = Catalog::kNewest;
  absl::flat_hash_set<std::pair<Namespace, NodeId>> placed_;
  std::vector<CatalogServer> servers_;

  std::mutex away_mutex_;
  std::set<ServerId> away_;
};

}  // namespace hopgraph
