// A coordinator's view of a cluster of other processes. It holds only caches.
#include <algorithm>
#include <map>
#include <mutex>

#include "cluster/cache_warmer.h"
#include "cluster/committing_cluster.h"
#include "cluster/peers.h"
#include "cluster/placed_names.h"
#include "cluster/placed_snapshot.h"
#include "cluster/remote_administration.h"
#include "cluster/roles.h"
#include "cluster/statistics_cache.h"
#include "cluster/worker_calls.h"
#include "dictionary/cached_names.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

class RemoteCluster final : public CommittingCluster {
 public:
  RemoteCluster(std::unique_ptr<Etcd> etcd, MemoryBudget& budget, Caches caches)
      : etcd_(std::move(etcd)),
        peers_(Peers::Make(catalog_)),
        sequencer_(SequencerClient::Make(*etcd_, catalog_, budget)),
        uncached_names_(MakeRemoteNames(catalog_, *peers_,
                                        [this](RequestContext& context) {
                                          return sequencer_->TakeSnapshot(context).status();
                                        })),
        names_(MakeCachedNames(*uncached_names_, budget)),
        administration_(MakeAdministration(catalog_, *peers_, *sequencer_)),
        statistics_(*peers_) {
    if (caches == Caches::kOnDemand) return;
    warmer_.emplace(budget, [this](RequestContext& context) -> std::optional<CacheWarmer::Sources> {
      const StatusOr<SnapshotPoint> now = sequencer_->TakeSnapshot(context);
      if (!now.ok()) return std::nullopt;
      return {{now->timestamp, now->id_limit, names_.get()}};
    });
  }

  Status Ready() override { return sequencer_->Ping(); }
  StatusOr<std::unique_ptr<Snapshot>> TakeSnapshot(RequestContext& context) override {
    return Open(context, sequencer_->TakeSnapshot(context));
  }
  StatusOr<std::unique_ptr<Snapshot>> Begin(RequestContext& context) override {
    return Open(context, sequencer_->Begin(context));
  }
  StatusOr<std::unique_ptr<Snapshot>> Resume(RequestContext& context, TransactionId id) override {
    return Open(context, sequencer_->Resume(context, id));
  }
  StatusOr<Column> Bind(RequestContext& context, const Column& terms) override;

  std::shared_ptr<const SchemaView> KnownSchema(Namespace space) override {
    return catalog_.Schema(space);
  }

  // Without a sequencer, it lists the servers that it last knew of.
  StatusOr<std::vector<ServerStatus>> ListServers(RequestContext& context) override {
    const Status refreshed = sequencer_->Ping();
    if (catalog_.version() == 0) HG_RETURN_IF_ERROR(refreshed);
    return AskServers(context, catalog_, *peers_);
  }

  Administration* administration() override { return administration_.get(); }
  const Archive* archive() override { return &archive_; }
  analytics::WorkerNodes* worker_nodes() override { return &worker_nodes_; }

 private:
  class RemoteSnapshot;

  Committer& committer() override { return *sequencer_; }
  StatusOr<std::unique_ptr<Snapshot>> Open(RequestContext& context,
                                           const StatusOr<SnapshotPoint>& point);

  // Raises the limit of the ids that Bind has returned to at least `limit`, and returns it.
  NodeId RaiseBoundLimit(Namespace space, NodeId limit) {
    const std::lock_guard lock(mutex_);
    return bound_limits_[space] = std::max(bound_limits_[space], limit);
  }

  const std::unique_ptr<Etcd> etcd_;
  Catalog catalog_;
  const std::unique_ptr<Peers> peers_;
  const std::unique_ptr<SequencerClient> sequencer_;
  const std::unique_ptr<Names> uncached_names_;
  const std::unique_ptr<Names> names_;
  const std::unique_ptr<Administration> administration_;
  StatisticsCache statistics_;
  const Archive archive_{
      *this,
      {catalog_, std::bind_front(&SequencerClient::TakeSnapshot, sequencer_.get()),
       std::bind_front(&Peers::AskAboutTables, peers_.get()),
       std::bind_front(&Peers::AskArchive, peers_.get()),
       std::bind_front(&Peers::ReadChunk, peers_.get())}};
  analytics::WorkerNodes worker_nodes_ = WorkerNodesOf(*this);
  std::mutex mutex_;
  std::map<Namespace, NodeId> bound_limits_;
  std::optional<CacheWarmer> warmer_;
};

class RemoteCluster::RemoteSnapshot final : public PlacedSnapshot {
 public:
  RemoteSnapshot(RemoteCluster& cluster, RequestContext& context, const SnapshotPoint& point)
      : PlacedSnapshot(cluster.catalog_, context.space(), point),
        cluster_(cluster),
        context_(context) {}

  Names& names() override { return *cluster_.names_; }
  const StoreView* LocalView(ServerId /*server*/) override { return nullptr; }
  std::string ServerName(ServerId server) const override {
    std::string name;
    for (const ServerId member : cluster_.catalog_.Members(server)) {
      name.append(name.empty() ? "" : " or ").append(cluster_.catalog_.Server(member).address);
    }
    return name.empty() ? "none" : name;
  }

  StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId server,
                                              std::span<const NodeId> predicates) override {
    return cluster_.peers_->StartHop(context_, server,
                                     {timestamp(), id_limit(), placement().version},
                                     PendingOn(server, predicates));
  }

  StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) override {
    cluster_.sequencer_->usage().CountQuery(space(), predicates);
    std::vector<TabletInfo> tablets = Locate(predicates);
    HG_RETURN_IF_ERROR(cluster_.statistics_.Fill(context_, timestamp(), predicates, tablets));
    return tablets;
  }

 private:
  NodeId BoundLimit() override { return cluster_.RaiseBoundLimit(space(), 0); }

  PendingWrites PendingOn(ServerId server, std::span<const NodeId> predicates) const {
    if (!pending()) return {};
    PendingWrites writes{pending()->clears};
    for (const auto& [predicate, layers] : pending()->tablets) {
      const bool read = predicates.empty() || std::ranges::count(predicates, predicate) != 0;
      if (read && std::ranges::count(PiecesOf(predicate), server, &TabletPiece::holders) != 0) {
        writes.tablets.emplace(predicate, layers);
      }
    }
    return writes;
  }

  RemoteCluster& cluster_;
  RequestContext& context_;
};

StatusOr<std::unique_ptr<Snapshot>> RemoteCluster::Open(RequestContext& context,
                                                        const StatusOr<SnapshotPoint>& point) {
  HG_RETURN_IF_ERROR(point.status());
  return std::make_unique<RemoteSnapshot>(*this, context, *point);
}

StatusOr<Column> RemoteCluster::Bind(RequestContext& context, const Column& terms) {
  Selection rows;
  for (uint32_t row = 0; row < terms.size(); ++row) {
    if (terms.kind(row) == Kind::kName) rows.push_back(row);
  }
  if (rows.empty()) return terms;
  HG_ASSIGN_OR_RETURN(Column ids, sequencer_->Bind(context, terms.Gather(rows)));
  if (ids.size() != rows.size()) return Internal("the sequencer bound the wrong number of names");
  NodeId limit = 0;
  for (const NodeId id : ids.payloads()) {
    if (!IsUidNode(id)) limit = std::max(limit, id + 1);
  }
  RaiseBoundLimit(context.space(), limit);
  if (ids.size() == terms.size()) return ids;
  Column bound;
  bound.Reserve(terms.size());
  bound.RetainOwnersOf(terms);
  for (size_t row = 0, next = 0; row < terms.size(); ++row) {
    bound.Append(terms.kind(row) == Kind::kName ? ids[next++] : terms[row]);
  }
  return bound;
}

}  // namespace

StatusOr<std::unique_ptr<Cluster>> ConnectToCluster(const std::vector<std::string>& etcd,
                                                    MemoryBudget& budget, Caches caches) {
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Etcd> client, Etcd::Make(etcd));
  return std::make_unique<RemoteCluster>(std::move(client), budget, caches);
}

}  // namespace hopgraph
