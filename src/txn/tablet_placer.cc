#include "txn/tablet_placer.h"

#include <algorithm>
#include <tuple>

namespace hopgraph {

bool TabletPlacer::Place(Namespace space, NodeId predicate, std::string& changes) {
  if (!catalog_.PiecesOf({space, predicate}).empty()) return false;
  if (placed_since_ != catalog_.version()) {
    placed_since_ = catalog_.version();
    placed_.clear();
    servers_ = catalog_.Servers();
  }
  if (!placed_.emplace(space, predicate).second) return false;
  EncodePiecePlaced(
      {.tablet = {space, predicate}, .holders = ChooseHolders(predicate >= kFirstNodeId)}, changes);
  return true;
}

ServerList TabletPlacer::ChooseHolders(bool counted) {
  const std::lock_guard lock(away_mutex_);
  ServerList holders;
  const auto rank = [&](const CatalogServer& server) {
    const bool zone_taken = std::ranges::any_of(
        holders, [&](ServerId id) { return servers_[id - 1].record.zone == server.record.zone; });
    return std::tuple(std::ranges::count(holders, server.id), server.state,
                      away_.contains(server.id), zone_taken, counted ? server.pieces : 0);
  };
  for (const size_t wanted = catalog_.replicas(); holders.size() < wanted;) {
    CatalogServer& best = *std::ranges::min_element(servers_, {}, rank);
    const bool unfit = std::ranges::count(holders, best.id) != 0 ||
                       best.state != ServerState::kServing || away_.contains(best.id);
    if (unfit && !holders.empty()) break;  // The other copies are made once there is room.
    holders.push_back(best.id);
    if (counted) ++best.pieces;
  }
  std::ranges::sort(holders);
  return holders;
}

void TabletPlacer::SetAway(std::set<ServerId> servers) {
  const std::lock_guard lock(away_mutex_);
  away_ = std::move(servers);
}

void TabletPlacer::Reserve(Namespace space, NodeId predicate, std::string& changes) {
  if (Place(space, predicate, changes)) EncodeTabletFilled(space, predicate, false, changes);
}

void TabletPlacer::Fill(Namespace space, NodeId predicate, std::string& changes) {
  if (catalog_.MayHaveValues(space, predicate)) return;
  if (!Place(space, predicate, changes)) EncodeTabletFilled(space, predicate, true, changes);
}

}  // namespace hopgraph
