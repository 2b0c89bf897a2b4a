#include "cluster/placed_snapshot.h"

#include <algorithm>

namespace hopgraph {

std::vector<ServerId> PlacedSnapshot::Servers() const {
  std::vector<ReplicaSet> sets = catalog_.ReplicaSets(space_, placement());
  if (!pending_) return sets;
  for (const auto& [predicate, layers] : pending_->tablets) {
    for (const TabletPiece& piece : PiecesOf(predicate)) {
      const auto place = std::ranges::lower_bound(sets, piece.holders);
      if (place == sets.end() || *place != piece.holders) sets.insert(place, piece.holders);
    }
  }
  return sets;
}

TabletPieces PlacedSnapshot::PiecesOf(NodeId predicate) const {
  TabletPieces pieces = catalog_.PiecesOf({space_, predicate}, placement());
  if (pieces.empty() && pending_ && pending_->tablets.contains(predicate)) {
    pieces.push_back({.tablet = {space_, predicate}, .holders = AnyReplicaSet()});
  }
  return pieces;
}

ReplicaSet PlacedSnapshot::AnyReplicaSet() const {
  const TabletPieces names = catalog_.PiecesOf({space_, kDictionary}, placement());
  return names.empty() ? kFirstServer : names[0].holders;
}

std::vector<TabletInfo> PlacedSnapshot::Locate(std::span<const NodeId> predicates) const {
  static const auto kEmpty = std::make_shared<const TabletStatistics>();
  std::vector<TabletInfo> tablets;
  tablets.reserve(predicates.size());
  for (const NodeId predicate : predicates) {
    const TabletPieces pieces = PiecesOf(predicate);
    TabletInfo& tablet = tablets.emplace_back();
    tablet = {pieces.empty() ? 0 : pieces[0].holders, kEmpty, schema_->Find(predicate)};
    const auto elsewhere = [&](const TabletPiece& piece) { return piece.holders != tablet.server; };
    if (std::ranges::none_of(pieces, elsewhere)) continue;
    for (const TabletPiece& piece : pieces) {
      auto share = std::ranges::find(tablet.shares, piece.holders, &TabletShare::server);
      if (share == tablet.shares.end()) share = tablet.shares.insert(share, {piece.holders});
      share->subjects.Add(piece.subjects);
    }
  }
  return tablets;
}

bool PlacedSnapshot::IsDivided(NodeId predicate) const {
  return !Locate({&predicate, 1})[0].shares.empty();
}

void PlacedSnapshot::AddPendingWrites(WriteSet writes) {
  point_.id_limit = std::max(point_.id_limit, BoundLimit());
  if (writes.empty()) return;
  point_.writes = PendingWrites::After(point_.writes.get(), std::move(writes));
  UpdatePending();
}

// Clearing them in the overlay hides them from every operator, on every server.
void PlacedSnapshot::HidePasswords() {
  if (schema_->empty()) return;
  for (const NodeId predicate : catalog_.Schemas(space_).Passwords(schema_->epoch())) {
    hiding_.tablets[predicate].clear_default_graph = true;
  }
  if (!hiding_.empty()) UpdatePending();
}

void PlacedSnapshot::UpdatePending() {
  pending_ = hiding_.empty() ? point_.writes : PendingWrites::After(point_.writes.get(), hiding_);
  PendingChanged();
}

}  // namespace hopgraph
