#include "cluster/placed_snapshot.h"

#include <algorithm>

namespace hopgraph {

std::vector<ServerId> PlacedSnapshot::Servers() const {
  std::vector<ServerId> servers = catalog_.Holders(space_, point_.catalog_version);
  if (pending_ && (servers.empty() || servers.front() != kFirstServer)) {
    servers.insert(servers.begin(), kFirstServer);
  }
  return servers;
}

ServerId PlacedSnapshot::Owner(NodeId predicate) const {
  const ServerId owner = catalog_.Owner(space_, predicate, point_.catalog_version);
  return owner == 0 && pending_ && pending_->tablets.contains(predicate) ? kFirstServer : owner;
}

std::vector<TabletInfo> PlacedSnapshot::Locate(std::span<const NodeId> predicates) const {
  static const auto kEmpty = std::make_shared<const TabletStatistics>();
  std::vector<TabletInfo> tablets;
  tablets.reserve(predicates.size());
  for (const NodeId predicate : predicates) {
    tablets.push_back({Owner(predicate), kEmpty, schema_->Find(predicate)});
  }
  return tablets;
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
