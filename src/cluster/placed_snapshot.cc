#include "cluster/placed_snapshot.h"

#include <algorithm>

#include <algorithm>

namespace hopgraph {

std::vector<ServerId> PlacedSnapshot::Servers() const {
  std::vector<ReplicaSet> sets = catalog_.ReplicaSets(space_, placement());
  if (!pending_) return sets;
  for (const auto& [predicate, writes] : pending_->tablets) {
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

void PlacedSnapshot::SetPendingWrites(std::shared_ptr<const WriteSet> writes) {
  own_writes_ = std::move(writes);
  point_.id_limit = std::max(point_.id_limit, BoundLimit());
  MergePending();
}

// Clearing them in the overlay hides them from every operator, on every server.
void PlacedSnapshot::HidePasswords() {
  if (schema_->empty()) return;
  WriteSet clears;
  for (const NodeId predicate : catalog_.Schemas(space_).Passwords(schema_->epoch())) {
    clears.tablets[predicate].clear_default_graph = true;
  }
  if (clears.empty()) return;
  hiding_ = std::make_shared<const WriteSet>(std::move(clears));
  MergePending();
}

void PlacedSnapshot::MergePending() {
  pending_ = point_.writes;
  for (const auto& layer : {own_writes_, hiding_}) {
    if (!layer) continue;
    pending_ = pending_ ? std::make_shared<const WriteSet>(WriteSet::Sequence({*pending_, *layer}))
                        : layer;
  }
  PendingChanged();
}

}  // namespace hopgraph
