// Every role in one process: direct calls, and a local log.
#include <future>
#include <thread>

#include "base/clock.h"
#include "cluster/cache_warmer.h"
#include "cluster/committing_cluster.h"
#include "cluster/data_folder.h"
#include "cluster/placed_snapshot.h"
#include "cluster/roles.h"
#include "cluster/seed.h"
#include "cluster/table_calls.h"
#include "log/local_log.h"
#include "txn/sequencer.h"

namespace hopgraph {
namespace {

class LocalSnapshot final : public PlacedSnapshot {
 public:
  LocalSnapshot(Replica& replica, Namespace space, const SnapshotPoint& point)
      : PlacedSnapshot(replica.catalog(), space, point),
        replica_(replica),
        view_(replica.store().View(space, point.timestamp, point.writes)) {}

  Names& names() override { return replica_.dictionary(); }
  const StoreView* LocalView(ServerId /*server*/) override { return view_.get(); }
  std::string ServerName(ServerId /*server*/) const override { return LocalServer().address; }

  StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId server,
                                              std::span<const NodeId> /*predicates*/) override {
    return Internal("server {} is this process, and takes no calls", server);
  }

  StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) override {
    std::vector<TabletInfo> tablets = Locate(predicates);
    for (size_t i = 0; i < tablets.size(); ++i) {
      if (tablets[i].server == 0) continue;
      HG_ASSIGN_OR_RETURN(tablets[i].statistics,
                          replica_.store().Statistics(space(), predicates[i]));
    }
    return tablets;
  }

 private:
  NodeId BoundLimit() override { return replica_.progress().id_limit(space()); }
  void PendingChanged() override { view_ = replica_.store().View(space(), timestamp(), pending()); }

  Replica& replica_;
  std::unique_ptr<StoreView> view_;
};

// Trims the log as it grows. That takes a sync of the store, which small commits do not wait for.
class SelfTrimmingLog final : public Log {
 public:
  SelfTrimmingLog(const std::filesystem::path& folder, Replica& replica)
      : log_(folder, replica.progress().position), replica_(replica) {}

  Status CatchUp(Visitor visit) override { return log_.CatchUp(visit); }

  StatusOr<LogPosition> Append(std::string_view group) override {
    constexpr size_t kLargeGroupBytes = 256 << 10;
    if (log_.Trimmable() && !synced_.valid()) {
      synced_ = std::async(std::launch::async, [this] { return replica_.Sync(); });
    }
    if (synced_.valid() &&
        (group.size() >= kLargeGroupBytes ||
         synced_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
      HG_ASSIGN_OR_RETURN(const LogPosition durable, synced_.get());
      HG_RETURN_IF_ERROR(log_.Trim(durable.index));
    }
    return log_.Append(group);
  }

 private:
  LocalLog log_;
  Replica& replica_;
  std::future<StatusOr<LogPosition>> synced_;
};

class LocalCluster final : public CommittingCluster {
 public:
  LocalCluster(DataFolder folder, std::unique_ptr<Log> log, Caches caches)
      : folder_(std::move(folder)),
        log_(std::move(log)),
        replica_(*folder_.replica),
        sequencer_(*log_, replica_, replica_.dictionary(), LocalServer()) {
    if (caches == Caches::kOnDemand) return;
    warmer_.emplace(replica_.budget(),
                    [this](RequestContext&) { return SourcesOf(replica_, replica_.dictionary()); });
  }

  Status Ready() override { return sequencer_.health(); }

  StatusOr<std::unique_ptr<Snapshot>> TakeSnapshot(RequestContext& context) override {
    return std::make_unique<LocalSnapshot>(replica_, context.space(),
                                           sequencer_.Now(context.space()));
  }

  StatusOr<std::unique_ptr<Snapshot>> Begin(RequestContext& context) override {
    HG_ASSIGN_OR_RETURN(const SnapshotPoint point, sequencer_.Begin(context));
    return std::make_unique<LocalSnapshot>(replica_, context.space(), point);
  }

  StatusOr<std::unique_ptr<Snapshot>> Resume(RequestContext& context, TransactionId id) override {
    HG_ASSIGN_OR_RETURN(const SnapshotPoint point, sequencer_.Resume(context, id));
    return std::make_unique<LocalSnapshot>(replica_, context.space(), point);
  }

  std::shared_ptr<const SchemaView> KnownSchema(Namespace space) override {
    return replica_.catalog().Schema(space);
  }

  StatusOr<Column> Bind(RequestContext& context, const Column& terms) override {
    return sequencer_.Bind(context, terms);
  }

  StatusOr<std::vector<ServerStatus>> ListServers(RequestContext& context) override {
    return std::vector<ServerStatus>{
        {.id = kFirstServer,
         .address = LocalServer().address,
         .sequencer = true,
         .tablets = replica_.catalog().Tablets(context.space(), kFirstServer),
         .health = sequencer_.health(),
         .applied = replica_.timestamp(),
         .index_builds = replica_.IndexBuilds(context.space())}};
  }

  const Archive* archive() override { return &archive_; }

 private:
  StorageCalls CallsToReplica() {
    return {replica_.catalog(),
            [this](RequestContext& context) -> StatusOr<SnapshotPoint> {
              // Only the log's first record tells this store from any other.
              if (replica_.progress().position.index == 0) HG_RETURN_IF_ERROR(sequencer_.Fence());
              return sequencer_.Now(context.space());
            },
            [this](RequestContext& context, ServerId, const SnapshotPoint&,
                   const std::string& call) { return AnswerTableCall(context, replica_, call); },
            [this](RequestContext& context, ServerId, const SnapshotPoint&,
                   const std::string& call) { return AnswerArchiveCall(context, replica_, call); },
            [this](RequestContext&, const TabletPiece& piece, SubjectRange subjects,
                   const SnapshotPoint& at) {
              const auto [space, predicate] = piece.tablet;
              return predicate == kDictionary
                         ? ReadNameChunk(replica_.dictionary(), space, at.id_limit, subjects)
                         : ReadStatementChunk(*replica_.store().View(space, at.timestamp),
                                              predicate, subjects);
            }};
  }

  Committer& committer() override { return sequencer_; }

  void DoChores(const std::stop_token& stop) {
    const auto builds = [&](Namespace space, ServerId, Timestamp since) {
      return replica_.timestamp() < since ? std::vector<IndexBuild>() : replica_.IndexBuilds(space);
    };
    HorizonClock horizon(kSnapshotLifetime);
    while (Pause(stop, std::chrono::milliseconds(100))) {
      const Timestamp applied = replica_.timestamp();
      sequencer_.ExpireTransactions(kTransactionExpiry);
      // Ready() reports a writer that has stopped.
      sequencer_.PublishIndexes(builds).IgnoreError();
      sequencer_.MoveHorizon(horizon.Advance(applied, HorizonClock::Clock::now())).IgnoreError();
    }
  }

  const DataFolder folder_;
  const std::unique_ptr<Log> log_;
  Replica& replica_;
  Sequencer sequencer_;
  const Archive archive_{*this, CallsToReplica()};
  std::optional<CacheWarmer> warmer_;
  std::jthread chores_{[this](const std::stop_token& stop) { DoChores(stop); }};
};

}  // namespace

StatusOr<std::unique_ptr<Cluster>> OpenLocalCluster(const std::filesystem::path& data,
                                                    MemoryBudget& budget, Caches caches,
                                                    std::optional<uint64_t> history_bytes) {
  HG_ASSIGN_OR_RETURN(DataFolder folder, OpenStandaloneFolder(data, budget));
  Replica& replica = *folder.replica;
  if (history_bytes) replica.KeepHistory(*history_bytes);
  auto log = std::make_unique<SelfTrimmingLog>(LogFolder(data), replica);
  HG_RETURN_IF_ERROR(log->CatchUp(
      [&](const LogPosition& end, std::string_view group) { return replica.Apply(end, group); }));
  return std::make_unique<LocalCluster>(std::move(folder), std::move(log), caches);
}

}  // namespace hopgraph
