#include "txn/tablet_placer.h"

#include <algorithm>

namespace hopgraph {

bool TabletPlacer::Place(Namespace space, NodeId predicate, std::string& changes) {
  if (catalog_.Owner(space, predicate) != 0) return false;
  if (placed_since_ != catalog_.version()) {
    placed_since_ = catalog_.version();
    placed_.clear();
    tablet_counts_ = catalog_.TabletCounts();
  }
  if (!placed_.emplace(space, predicate).second) return false;
  ServerId server = kFirstServer;
  if (predicate >= kFirstNodeId) {
    const auto fewest = std::ranges::min_element(tablet_counts_);
    ++*fewest;
    server += static_cast<ServerId>(fewest - tablet_counts_.begin());
  }
  EncodeTabletPlaced(space, predicate, server, changes);
  return true;
}

void TabletPlacer::Fill(Namespace space, NodeId predicate, std::string& changes) {
  if (catalog_.MayHaveValues(space, predicate)) return;
  if (catalog_.Owner(space, predicate) == 0) {
    Place(space, predicate, changes);
  } else {
    EncodeTabletFilled(space, predicate, true, changes);
  }
}

}  // namespace hopgraph
