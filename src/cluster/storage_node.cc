#include "cluster/storage_node.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/child_context.h"
#include "base/clock.h"
#include "cluster/placed_names.h"
#include "dictionary/cached_names.h"
#include "log/etcd_keys.h"
#include "monitor/log_standing.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr auto kLease = 3s;
constexpr auto kRenewEvery = 400ms;
// How often the node looks at etcd unprompted.
constexpr auto kTick = 200ms;
// The same while pieces are being copied.
constexpr auto kBusyTick = 20ms;
constexpr auto kStageExpiry = 30s;
// A node reports, and the log is trimmed, after this share of its capacity or after this long.
constexpr uint64_t kTrimSteps = 32;
constexpr auto kReportEvery = 1s;
// Even with nothing new, which tells a sequencer that cannot reach the node that it is there.
constexpr auto kReportAtLeastEvery = 2s;
constexpr auto kTrimEvery = 4s;
// Lease renewals leave history behind even when nothing is written.
constexpr auto kTidyEvery = 10s;
// A slow sequencer hands over only after this long, which doubles each time that it does so. So
// the role cannot keep circling if it is what makes a node slow.
constexpr auto kShortestTerm = 10s;
constexpr int kMostTermDoublings = 6;
// It then leaves the election to the others for this long.
constexpr auto kAbstainFor = 2s;

}  // namespace

StorageNode::StorageNode(DataFolder folder, std::unique_ptr<Etcd> etcd,
                         StorageServerOptions options, MemoryBudget& budget)
    : folder_(std::move(folder)),
      etcd_(std::move(etcd)),
      options_(std::move(options)),
      peers_(Peers::Make(replica().catalog())),
      uncached_names_(MakeRemoteNames(replica().catalog(), *peers_, nullptr)),
      remote_names_(MakeCachedNames(*uncached_names_, budget)),
      names_(MakeNodeNames(replica(), *remote_names_)) {
  if (options_.history_bytes) replica().KeepHistory(*options_.history_bytes);
}

void StorageNode::Start(const std::string& address) {
  self_ = {folder_.token, address, options_.zone, options_.replicas};
  election_.emplace(*etcd_, address, kLease);
  trimmed_ = tidied_ = Clock::now();
  threads_.emplace_back([this] { Repeat(&StorageNode::Follow); });
  threads_.emplace_back([this] { Repeat(&StorageNode::KeepHouse); });
  threads_.emplace_back([this] { Repeat(&StorageNode::DoChores); });
  threads_.emplace_back([this] { Repeat(&StorageNode::Tend); });
  threads_.emplace_back([this] { Repeat(&StorageNode::MovePieces); });
  threads_.emplace_back([this] {
    etcd_->Watch(etcd_keys::kHead, stop_.get_token(), [this] {
      const std::lock_guard lock(mutex_);
      head_moved_ = true;
      hinted_.notify_one();
    });
  });
}

void StorageNode::Stop() {
  stop_.request_stop();
  threads_.clear();
}

Status StorageNode::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

StatusOr<std::shared_ptr<Sequencer>> StorageNode::sequencer() const {
  const std::lock_guard lock(mutex_);
  if (!sequencer_) return Unavailable("it is not the sequencer now");
  if (!election_->InLease()) return Unavailable("it cannot renew its lease in etcd");
  return sequencer_;
}

StatusOr<std::shared_ptr<Steward>> StorageNode::steward() const {
  HG_RETURN_IF_ERROR(sequencer().status());
  const std::lock_guard lock(mutex_);
  if (!steward_) return Unavailable("it is not the sequencer now");
  return steward_;
}

std::string StorageNode::sequencer_address() const {
  const std::lock_guard lock(mutex_);
  return sequencer_ ? self_.address : sequencer_address_;
}

StatusOr<SnapshotPoint> StorageNode::SnapshotFromLog(RequestContext& context) {
  std::unique_lock lock(mutex_);
  const uint64_t wanted = catch_ups_ + 1;
  head_moved_ = true;
  hinted_.notify_one();
  catch_up_ended_.wait_for(lock, context.stop_token(), 500ms,
                           [&] { return caught_up_ >= wanted || sequencer_; });
  if (caught_up_ < wanted) return Unavailable("it has not read the log to its end");
  const Progress now = replica().progress();
  const std::chrono::nanoseconds known_since = last_read_at_;
  lock.unlock();
  if (now.ends_load || replica().catalog().replicas() == 1) {
    return Unavailable("it is not the sequencer now");
  }
  // The sequencer may not have heard of the last commit yet, and must not show less than this.
  const auto clock_drift = std::chrono::nanoseconds(kCommitOverdue) / 10;
  std::this_thread::sleep_for(known_since + kCommitOverdue + clock_drift - BootClock());
  const SpaceProgress space = now.of(context.space());
  return SnapshotPoint{now.timestamp, space.id_limit, now.catalog_version, space.uids.count};
}

bool StorageNode::WantsTick() {
  if (const std::lock_guard lock(mutex_); caught_up_ == 0 || sequencer_) return false;
  return replica().catalog().replicas() > 1 && ids_.RunsLow();
}

void StorageNode::Repeat(Status (StorageNode::*step)()) {
  Status last;
  while (!stop_.stop_requested()) {
    const Status status = (this->*step)();
    if (stop_.stop_requested()) return;
    if (!status.ok() && !absl::IsUnavailable(status)) {
      Fail(status);
    } else if (!status.ok()) {
      if (last.ok()) spdlog::warn("waiting: {}", Message(status));
      Pause(stop_.get_token(), 100ms);
    }
    last = status;
  }
}

void StorageNode::Fail(const Status& status) {
  spdlog::error("{}", Message(status));
  std::unique_lock lock(mutex_);
  health_.Update(status);
  lock.unlock();
  stop_.request_stop();
}

Status StorageNode::Follow() {
  if (!log_) HG_RETURN_IF_ERROR(Join());
  HG_RETURN_IF_ERROR(CatchUp());
  if (Clock::now() >= campaign_at_) {
    campaign_at_ = Clock::now() + kTick;
    HG_ASSIGN_OR_RETURN(const bool won, election_->Campaign());
    if (won) return Lead();
    const std::lock_guard lock(mutex_);
    sequencer_address_ = election_->holder();
  }
  std::unique_lock lock(mutex_);
  hinted_.wait_for(lock, stop_.get_token(), kTick, [&] { return head_moved_; });
  head_moved_ = false;
  return OkStatus();
}

Status StorageNode::Join() {
  LogPosition position = replica().progress().position;
  if (position.incarnation == 0) {
    HG_ASSIGN_OR_RETURN(
        const LogStart start,
        JoinLog(*etcd_, {self_.token, self_.address, {}, self_.zone, self_.replicas}));
    if (!start.checkpoint.empty()) HG_RETURN_IF_ERROR(replica().Restore(start.checkpoint));
    position = start.position;
  }
  auto log = std::make_unique<EtcdLog>(*etcd_, position, options_.log_capacity, stop_.get_token(),
                                       std::bind_front(&LogTail::Keep, &tail_));
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(*etcd_, position));
  NoteSurvey(survey, *log);
  const std::lock_guard lock(mutex_);
  log_ = std::move(log);
  return OkStatus();
}

Status StorageNode::CatchUp() {
  std::unique_lock lock(mutex_);
  const uint64_t number = ++catch_ups_;
  lock.unlock();
  HG_RETURN_IF_ERROR(log_->CatchUp([&](const LogPosition& end, std::string_view group) {
    lock.lock();
    last_read_at_ = BootClock();
    lock.unlock();
    return replica().Apply(end, group);
  }));
  lock.lock();
  caught_up_ = number;
  catch_up_ended_.notify_all();
  return OkStatus();
}

Status StorageNode::Lead() {
  const absl::Cleanup resign = [&] { election_->Resign(); };
  HG_RETURN_IF_ERROR(CatchUp());
  log_->set_term(election_->term());
  const auto sequencer = std::make_shared<Sequencer>(*log_, replica(), names(), self_);
  HG_RETURN_IF_ERROR(sequencer->Fence());
  spdlog::info("{} is now the sequencer", self_.address);
  SetSequencer(sequencer);
  const Clock::time_point began = Clock::now();
  do {
    if (ShouldHandOver(*sequencer, Clock::now() - began)) {
      spdlog::warn("handing the sequencer's role over, as another node reaches etcd much sooner");
      ++handovers_;
      campaign_at_ = Clock::now() + kAbstainFor;
      break;
    }
    const StatusOr<bool> renewed = election_->Renew();
    if (renewed.ok() && !*renewed) break;
  } while (Pause(stop_.get_token(), kRenewEvery) && sequencer->health().ok());
  SetSequencer(nullptr);
  sequencer->Stop(Unavailable("it is no longer the sequencer"));
  spdlog::info("{} is no longer the sequencer", self_.address);
  return replica().health();
}

// A load would have to be sent again, and may itself be the cause.
bool StorageNode::ShouldHandOver(Sequencer& sequencer, Clock::duration term) const {
  return outpaced_ && term >= kShortestTerm * (1 << std::min(handovers_, kMostTermDoublings)) &&
         !sequencer.HasStages();
}

void StorageNode::SetSequencer(std::shared_ptr<Sequencer> sequencer) {
  const std::lock_guard lock(mutex_);
  steward_ = sequencer
                 ? std::make_shared<Steward>(sequencer, replica(), *peers_, options_.placement)
                 : nullptr;
  LogStanding::OfProcess().NoteRole(sequencer != nullptr);
  sequencer_ = std::move(sequencer);
  catch_up_ended_.notify_all();
}

Status StorageNode::KeepHouse() {
  Pause(stop_.get_token(), kTick);
  const bool tidy = Clock::now() >= tidied_ + kTidyEvery;
  // This comes first, because a full etcd refuses all the rest, and joining too.
  if (tidy) {
    tidied_ = Clock::now();
    HG_RETURN_IF_ERROR(etcd_->ClearSpaceAlarm());
  }
  const LogPosition applied = replica().progress().position;
  if (const std::lock_guard lock(mutex_); !log_ || applied.incarnation == 0) return OkStatus();
  const Clock::time_point asked = Clock::now();
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(*etcd_, applied));
  pace_.Note(survey, std::chrono::ceil<std::chrono::microseconds>(Clock::now() - asked));
  outpaced_ = pace_.IsOutpaced(survey);
  if (std::ranges::count(survey.dropped, self_.token) != 0) {
    return FailedPrecondition("the cluster has dropped this node");
  }
  NoteSurvey(survey, *log_);
  HG_RETURN_IF_ERROR(tail_.Trim(std::min(survey.trimmed.index, applied.index)));
  if (tidy) HG_RETURN_IF_ERROR(etcd_->Compact(survey.revision));
  HG_RETURN_IF_ERROR(Report(survey));
  return Trim(survey);
}

void StorageNode::NoteSurvey(const LogSurvey& survey, EtcdLog& log) {
  incarnation_ = survey.head.incarnation ^ survey.last_recovery;
  log.NoteTrimmed(survey.trimmed);
  LogStanding::OfProcess().Note(
      {survey.head.bytes, replica().progress().position.bytes, survey.trimmed.bytes});
  if (const auto leading = steward(); leading.ok()) (*leading)->NoteMembers(survey.members);
}

Status StorageNode::Report(const LogSurvey& survey) {
  const auto self = std::ranges::find(survey.members, self_.token, &LogMember::token);
  if (self != survey.members.end() && self->address == self_.address && self->zone == self_.zone &&
      self->replicas == self_.replicas) {
    const uint64_t applied = replica().progress().position.bytes;
    const uint64_t unreported = applied - std::min(applied, self->durable.bytes);
    const bool due =
        unreported >= options_.log_capacity / kTrimSteps ||
        Clock::now() >= reported_ + (unreported > 0 ? kReportEvery : kReportAtLeastEvery);
    if (!due) return OkStatus();
  }
  reported_ = Clock::now();
  HG_ASSIGN_OR_RETURN(const LogPosition durable, replica().Sync());
  return ReportMember(*etcd_, {self_.token, self_.address, durable, self_.zone, self_.replicas,
                               pace_.round_trip()});
}

Status StorageNode::Trim(const LogSurvey& survey) {
  if (std::exchange(trimmed_revision_, survey.trimmed_revision) != survey.trimmed_revision) {
    trimmed_ = Clock::now();
  }
  const LogPosition floor = survey.Floor();
  if (floor.index <= survey.trimmed.index) return OkStatus();
  if (floor.bytes - survey.trimmed.bytes < options_.log_capacity / kTrimSteps &&
      Clock::now() < trimmed_ + kTrimEvery) {
    return OkStatus();
  }
  const Progress now = replica().progress();
  if (now.position.index < floor.index) return OkStatus();
  return TrimLog(*etcd_, survey, now.position, replica().Checkpoint(now));
}

// Apart from keeping house, because these wait their turn behind other writes, which may in turn be
// waiting for that.
Status StorageNode::DoChores() {
  Pause(stop_.get_token(), kTick);
  const Timestamp applied = replica().timestamp();
  const Timestamp horizon = horizon_.Advance(applied, Clock::now());
  const StatusOr<std::shared_ptr<Sequencer>> leading = sequencer();
  if (!leading.ok()) return OkStatus();
  (*leading)->ExpireStages(kStageExpiry);
  (*leading)->ExpireTransactions(kTransactionExpiry);
  const auto builds = [&](Namespace space, ServerId server, Timestamp since) {
    RequestContext context(replica().budget(), Clock::time_point::max(), space);
    const ServerStatus status = peers_->Report(context, server, Detail::kLiveness).status;
    return status.applied < since ? std::vector<IndexBuild>() : status.index_builds;
  };
  // If these fail, the sequencer has stopped, and its successor does them.
  (*leading)->PublishIndexes(builds).IgnoreError();
  (*leading)->MoveHorizon(horizon).IgnoreError();
  if (replica().catalog().replicas() > 1) (*leading)->SealLoad().IgnoreError();
  return UpdateMembers(**leading);
}

Status StorageNode::UpdateMembers(Sequencer& sequencer) {
  const Progress applied = replica().progress();
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(*etcd_, applied.position));
  for (const LogMember& member : survey.members) {
    if (member.token == self_.token) continue;  // Its fence did that, with the current address.
    // If this fails, the sequencer has stopped, and its successor admits the member.
    sequencer.Admit({member.token, member.address, member.zone, member.replicas}).IgnoreError();
  }
  for (const CatalogServer& server : replica().catalog().Servers()) {
    const uint64_t token = server.record.token;
    if (server.state == ServerState::kDropped && std::ranges::count(survey.dropped, token) == 0) {
      HG_RETURN_IF_ERROR(DropMember(*etcd_, token));
    }
  }
  return OkStatus();
}

Status StorageNode::Tend() {
  bool copying = false;
  if (const StatusOr<std::shared_ptr<Steward>> leading = steward(); leading.ok()) {
    // If this fails, the sequencer has stopped, and its successor goes on.
    copying = (*leading)->Tend(log_->Room() < options_.log_capacity / 4).value_or(false);
  }
  Pause(stop_.get_token(), copying ? kBusyTick : kTick);
  return OkStatus();
}

Status StorageNode::MovePieces() {
  Pause(stop_.get_token(), kBusyTick);
  if (const std::lock_guard lock(mutex_); caught_up_ == 0) return OkStatus();
  const auto fetch = [&](const TabletPiece& piece, SubjectRange subjects, const Progress& at) {
    const Namespace space = piece.tablet.space;
    ChildContext context(replica().budget(), stop_.get_token(), Clock::now() + 1min, space);
    return peers_->ReadChunk(context, piece, subjects,
                             {at.timestamp, at.id_limit(space), at.catalog_version});
  };
  Status failure;
  for (bool advanced = true; advanced && !stop_.stop_requested();) {
    advanced = false;
    for (const IncomingCopy& copy : replica().holdings().Copies()) {
      if (!replica().holdings().MayAdvance(copy)) continue;
      const Status status = replica().CopyChunk(copy, fetch);
      advanced |= status.ok();
      failure.Update(status);
    }
    // Copies come first, since a piece may be short of one.
    if (const std::optional<TabletId> tablet = replica().holdings().FirstUntidy();
        tablet && !advanced) {
      const Status status = replica().Tidy(*tablet, stop_.get_token());
      advanced = status.ok();
      failure.Update(status);
    }
  }
  HG_RETURN_IF_ERROR(replica().health());
  return failure.ok() ? failure : Unavailable("cannot move a piece: {}", Message(failure));
}

}  // namespace hopgraph
