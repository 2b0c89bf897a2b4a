#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "cluster/cluster.h"
#include "txn/snapshot_point.h"

namespace hopgraph {

// The part of a snapshot that does not depend on where it runs.
class PlacedSnapshot : public Snapshot {
 public:
  Timestamp timestamp() const final { return point_.timestamp; }
  NodeId id_limit() const final { return point_.id_limit; }
  uint64_t UidCount() const final { return point_.uid_count; }
  const SchemaView& schema() const final { return *schema_; }
  TransactionId transaction() const final { return point_.transaction; }
  std::vector<ServerId> Servers() const final;
  void AddPendingWrites(WriteSet writes) final;
  void HidePasswords() final;
  bool IsDivided(NodeId predicate) const final;

 protected:
  PlacedSnapshot(const Catalog& catalog, Namespace space, const SnapshotPoint& point)
      : catalog_(catalog),
        space_(space),
        point_(point),
        schema_(catalog.Schema(space, point.catalog_version)),
        pending_(point.writes) {}

  PlacementPoint placement() const { return {point_.catalog_version, point_.timestamp}; }
  // Empty if there is no such tablet. One that only the pending writes create is read anywhere.
  TabletPieces PiecesOf(NodeId predicate) const;
  // One entry for each predicate, with the statistics of an empty tablet.
  std::vector<TabletInfo> Locate(std::span<const NodeId> predicates) const;
  // Above every id that Cluster::Bind has returned in this process.
  virtual NodeId BoundLimit() = 0;
  virtual void PendingChanged() {}

  Namespace space() const { return space_; }
  const std::shared_ptr<const PendingWrites>& pending() const { return pending_; }

 private:
  void UpdatePending();
  ReplicaSet AnyReplicaSet() const;

  const Catalog& catalog_;
  const Namespace space_;
  SnapshotPoint point_;
  const std::shared_ptr<const SchemaView> schema_;
  WriteSet hiding_;
  std::shared_ptr<const PendingWrites> pending_;  // Those of `point_`, then `hiding_`. May be null.
};

}  // namespace hopgraph
