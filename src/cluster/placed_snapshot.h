#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "cluster/cluster.h"

namespace hopgraph {

// What fixes a snapshot.
struct SnapshotPoint {
  Timestamp timestamp = 0;
  NodeId id_limit = 0;
  Catalog::Version catalog_version = 0;
};

// The part of a snapshot that does not depend on where it runs.
class PlacedSnapshot : public Snapshot {
 public:
  Timestamp timestamp() const final { return point_.timestamp; }
  NodeId id_limit() const final { return point_.id_limit; }
  std::vector<ServerId> Servers() const final;

 protected:
  PlacedSnapshot(const Catalog& catalog, Namespace space, const SnapshotPoint& point)
      : catalog_(catalog), space_(space), point_(point) {}

  // 0 if there is no such tablet. One that only the pending writes create is read on kFirstServer.
  ServerId Owner(NodeId predicate) const;
  // One entry for each predicate, with the statistics of an empty tablet.
  std::vector<TabletInfo> Locate(std::span<const NodeId> predicates) const;
  void SetPending(std::shared_ptr<const WriteSet> writes, NodeId id_limit);

  Namespace space() const { return space_; }
  const std::shared_ptr<const WriteSet>& pending() const { return pending_; }

 private:
  const Catalog& catalog_;
  const Namespace space_;
  SnapshotPoint point_;
  std::shared_ptr<const WriteSet> pending_;
};

}  // namespace hopgraph
