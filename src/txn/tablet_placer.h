#pragma once

#include <absl/container/flat_hash_set.h>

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

  // A new tablet goes to the server that has the fewest, and among those to the first. Returns
  // whether it was new, in which case it counts as having values.
  bool Place(Namespace space, NodeId predicate, std::string& changes);
  // Places the tablet, and notes that it may have values.
  void Fill(Namespace space, NodeId predicate, std::string& changes);

 private:
  const Catalog& catalog_;
  // The tablets placed since the catalog was at `placed_since_`, and the counts that result.
  Catalog::Version placed_since_ = Catalog::kNewest;
  absl::flat_hash_set<std::pair<Namespace, NodeId>> placed_;
  std::vector<size_t> tablet_counts_;
};

}  // namespace hopgraph
