#include "cluster/storage_node.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "dictionary/cached_names.h"
#include "log/dial.h"
#include "log/etcd_keys.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr auto kLease = 3s;
constexpr auto kRenewEvery = 400ms;
// How often the node looks at etcd unprompted.
constexpr auto kTick = 200ms;
constexpr auto kStageExpiry = 30s;
// A node reports, and the log is trimmed, after this share of its capacity or after this long.
constexpr uint64_t kTrimSteps = 32;
constexpr auto kReportEvery = 1s;
constexpr auto kTrimEvery = 4s;
// Lease renewals leave history behind even when nothing is written.
constexpr auto kTidyEvery = 10s;

}  // namespace

StorageNode::StorageNode(DataFolder folder, std::unique_ptr<Etcd> etcd,
                         StorageServerOptions options, MemoryBudget& budget)
    : folder_(std::move(folder)),
      etcd_(std::move(etcd)),
      options_(std::move(options)),
      peers_(Peers::Make(replica().catalog())),
      remote_names_(MakeCachedNames(peers_->names(), budget)) {}

void StorageNode::Start(const std::string& address) {
  self_ = {folder_.token, address};
  election_.emplace(*etcd_, address, kLease);
  trimmed_ = tidied_ = Clock::now();
  threads_.emplace_back([this] { Repeat(&StorageNode::Follow); });
  threads_.emplace_back([this] { Repeat(&StorageNode::KeepHouse); });
  threads_.emplace_back([this] { Repeat(&StorageNode::DoChores); });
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

Names& StorageNode::names() const {
  const Catalog& catalog = replica().catalog();
  // A sequencer that finds no servers makes itself the first.
  const bool here = catalog.version() == 0 || catalog.FindServer(token()) == kFirstServer;
  return here ? replica().dictionary() : *remote_names_;
}

StatusOr<std::shared_ptr<Sequencer>> StorageNode::sequencer() const {
  const std::lock_guard lock(mutex_);
  if (!sequencer_) return Unavailable("it is not the sequencer now");
  if (!election_->InLease()) return Unavailable("it cannot renew its lease in etcd");
  return sequencer_;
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
  if (Clock::now() >= campaigned_ + kTick) {
    campaigned_ = Clock::now();
    HG_ASSIGN_OR_RETURN(const bool won, election_->Campaign());
    if (won) return Lead();
  }
  std::unique_lock lock(mutex_);
  hinted_.wait_for(lock, stop_.get_token(), kTick, [&] { return head_moved_; });
  head_moved_ = false;
  return OkStatus();
}

Status StorageNode::Join() {
  LogPosition position = replica().progress().position;
  if (position.incarnation == 0) {
    HG_ASSIGN_OR_RETURN(const LogStart start, JoinLog(*etcd_, self_.token, self_.address));
    if (!start.checkpoint.empty()) HG_RETURN_IF_ERROR(replica().Restore(start.checkpoint));
    position = start.position;
  }
  auto log = std::make_unique<EtcdLog>(*etcd_, position, options_.log_capacity, stop_.get_token());
  const std::lock_guard lock(mutex_);
  log_ = std::move(log);
  return OkStatus();
}

Status StorageNode::CatchUp() {
  return log_->CatchUp(
      [&](const LogPosition& end, std::string_view group) { return replica().Apply(end, group); });
}

Status StorageNode::Lead() {
  const absl::Cleanup resign = [&] { election_->Resign(); };
  HG_RETURN_IF_ERROR(CatchUp());
  log_->set_term(election_->term());
  const auto sequencer = std::make_shared<Sequencer>(*log_, replica(), names(), self_);
  HG_RETURN_IF_ERROR(sequencer->Fence());
  spdlog::info("{} is now the sequencer", self_.address);
  SetSequencer(sequencer);
  do {
    const StatusOr<bool> renewed = election_->Renew();
    if (renewed.ok() && !*renewed) break;
  } while (Pause(stop_.get_token(), kRenewEvery) && sequencer->health().ok());
  SetSequencer(nullptr);
  sequencer->Stop(Unavailable("it is no longer the sequencer"));
  spdlog::info("{} is no longer the sequencer", self_.address);
  return replica().health();
}

void StorageNode::SetSequencer(std::shared_ptr<Sequencer> sequencer) {
  const std::lock_guard lock(mutex_);
  sequencer_ = std::move(sequencer);
}

Status StorageNode::KeepHouse() {
  Pause(stop_.get_token(), kTick);
  const LogPosition applied = replica().progress().position;
  if (const std::lock_guard lock(mutex_); !log_ || applied.incarnation == 0) return OkStatus();
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(*etcd_, applied));
  log_->NoteTrimmed(survey.trimmed);
  // This comes first, because a full etcd refuses all the rest.
  if (Clock::now() >= tidied_ + kTidyEvery) {
    tidied_ = Clock::now();
    HG_RETURN_IF_ERROR(etcd_->ClearSpaceAlarm(survey.revision));
    HG_RETURN_IF_ERROR(etcd_->Compact(survey.revision));
  }
  HG_RETURN_IF_ERROR(Report(survey));
  return Trim(survey);
}

Status StorageNode::Report(const LogSurvey& survey) {
  const auto self = std::ranges::find(survey.members, self_.token, &LogMember::token);
  if (self != survey.members.end() && self->address == self_.address) {
    const uint64_t applied = replica().progress().position.bytes;
    const uint64_t unreported = applied - std::min(applied, self->durable.bytes);
    const bool due = unreported >= options_.log_capacity / kTrimSteps ||
                     (unreported > 0 && Clock::now() >= reported_ + kReportEvery);
    if (!due) return OkStatus();
  }
  reported_ = Clock::now();
  HG_ASSIGN_OR_RETURN(const LogPosition durable, replica().Sync());
  return ReportMember(*etcd_, {self_.token, self_.address, durable});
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
  const StatusOr<std::shared_ptr<Sequencer>> leading = sequencer();
  if (!leading.ok()) return OkStatus();
  (*leading)->ExpireStages(kStageExpiry);
  (*leading)->ExpireTransactions(kTransactionExpiry);
  const auto builds = [&](Namespace space, ServerId server) {
    RequestContext context(replica().budget(), Clock::time_point::max(), space);
    return peers_->Report(context, server).index_builds;
  };
  // If this fails, the sequencer has stopped, and its successor asks again.
  (*leading)->PublishIndexes(builds).IgnoreError();
  HG_ASSIGN_OR_RETURN(const LogSurvey survey, SurveyLog(*etcd_, replica().progress().position));
  for (const LogMember& member : survey.members) {
    if (member.token == self_.token) continue;  // Its fence did that, with the current address.
    // If this fails, the sequencer has stopped, and its successor admits the member.
    (*leading)->Admit({member.token, member.address}).IgnoreError();
  }
  return OkStatus();
}

}  // namespace hopgraph
