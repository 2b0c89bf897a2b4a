#include "catalog/placement.h"

#include <algorithm>
#include <tuple>

namespace hopgraph {
namespace {

bool InForce(PlacementPoint from, PlacementPoint at) {
  return from.version <= at.version && from.timestamp <= at.timestamp;
}

}  // namespace

PieceChange PlacementHistory::Apply(uint64_t version, const PiecePlacement& placement) {
  const TabletId tablet = placement.tablet;
  PieceChange change{.before = {tablet}};
  for (const TabletPiece& piece : PiecesOf(tablet, {})) {
    if (piece.subjects.Contains(placement.first)) change.before = piece;
  }
  const TabletPiece& before = change.before;
  const ReplicaSet holders = Intern(placement.holders);
  change.after = {tablet, {placement.first, before.subjects.last}, holders, placement.copy};
  const PlacementPoint from{version, placement.since};
  tablets_[tablet][placement.first].push_back({from, holders, placement.copy});

  if (tablet.predicate == kDictionary) return change;
  Use& gained = uses_[{tablet.space, holders}];
  if (gained.pieces++ == 0) gained.spans.push_back({from});
  if (before.holders != 0 && before.subjects.first == placement.first) {
    Use& lost = uses_[{tablet.space, before.holders}];
    if (--lost.pieces == 0) lost.spans.back().until = placement.since;
  }
  return change;
}

TabletPieces PlacementHistory::PiecesOf(TabletId tablet, PlacementPoint at) const {
  TabletPieces pieces;
  const auto found = tablets_.find(tablet);
  if (found == tablets_.end()) return pieces;
  for (const auto& [first, states] : found->second) {
    const auto later = std::ranges::partition_point(
        states, [&](const State& state) { return InForce(state.from, at); });
    if (later == states.begin()) continue;
    if (!pieces.empty()) pieces.back().subjects.last = first - 1;
    pieces.push_back({tablet, {first}, std::prev(later)->holders, std::prev(later)->copy});
  }
  return pieces;
}

std::vector<TabletPiece> PlacementHistory::AllPieces(PlacementPoint at) const {
  std::vector<TabletPiece> all;
  for (const auto& [tablet, history] : tablets_) {
    for (const TabletPiece& piece : PiecesOf(tablet, at)) all.push_back(piece);
  }
  std::ranges::sort(all, {}, [](const TabletPiece& piece) {
    return std::tuple(piece.tablet.space, piece.tablet.predicate, piece.subjects.first);
  });
  return all;
}

std::vector<ReplicaSet> PlacementHistory::ReplicaSets(Namespace space, PlacementPoint at) const {
  const auto spans_it = [&](const Use::Span& span) {
    return InForce(span.from, at) &&
           (at.timestamp < span.until || span.until == PlacementPoint::kNewest);
  };
  std::vector<ReplicaSet> sets;
  for (auto use = uses_.lower_bound({space, 0}); use != uses_.end() && use->first.first == space;
       ++use) {
    const std::vector<Use::Span>& spans = use->second.spans;
    if (std::any_of(spans.rbegin(), spans.rend(), spans_it)) sets.push_back(use->first.second);
  }
  return sets;
}

ServerList PlacementHistory::Members(ReplicaSet set) const {
  if (set == 0 || set >= kFirstSharedSet + sets_.size()) return {};
  return set < kFirstSharedSet ? ServerList{set} : sets_[set - kFirstSharedSet];
}

ReplicaSet PlacementHistory::Intern(const ServerList& servers) {
  if (servers.size() == 1) return servers[0];
  const auto [entry, is_new] =
      set_ids_.try_emplace(servers, kFirstSharedSet + static_cast<ReplicaSet>(sets_.size()));
  if (is_new) sets_.push_back(servers);
  return entry->second;
}

}  // namespace hopgraph
