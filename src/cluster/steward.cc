#include "cluster/steward.h"

#include <spdlog/spdlog.h>

#include <set>
#include <tuple>

#include "cluster/balancer.h"
#include "cluster/orders.h"
#include "cluster/repairs.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr auto kAbsentAfter = 10s;
constexpr auto kUsageHalfLife = 5min;
constexpr auto kMeasureEvery = 10s;
// Measuring takes at most about this share of the time.
constexpr int kMeasuringShare = 20;
// Below both, and the size of a split, nothing is worth moving unasked.
constexpr uint64_t kStatementsWorthBalancing = 10'000'000;
constexpr uint64_t kReadsWorthBalancing = 10'000;

bool IsCopying(const Layout& layout) {
  return std::ranges::any_of(layout.pieces, &Layout::Piece::busy);
}

}  // namespace

Steward::Steward(std::shared_ptr<Sequencer> sequencer, const Replica& replica, Peers& peers,
                 const PlacementOptions& options)
    : sequencer_(std::move(sequencer)),
      replica_(replica),
      peers_(peers),
      options_(options),
      balance_at_(Clock::now() + options.balance_every) {}

StatusOr<bool> Steward::Tend(bool log_is_filling) {
  const std::lock_guard lock(mutex_);
  log_is_filling_ = log_is_filling;
  const bool measure = Clock::now() >= measure_at_;
  Layout layout = Survey(measure);
  PlanRepairs(layout);
  if (measure) PlanSplits(layout, options_.split_size);
  if (measure && !IsCopying(layout) && BalanceIsDue(layout)) PlanBalance(layout, RecentUsage());
  HG_RETURN_IF_ERROR(sequencer_->Rearrange(layout.edits).status());
  HG_RETURN_IF_ERROR(DropEmptyNodes(layout));
  return IsCopying(layout);
}

StatusOr<bool> Steward::Advance(Namespace space, const Order& order) {
  using Action = Order::Action;
  const std::lock_guard lock(mutex_);
  const bool idle = std::ranges::all_of(
      replica_.catalog().AllPieces(), [](const TabletPiece& piece) { return piece.copy.to == 0; });
  Layout layout =
      Survey(order.action == Action::kSplit || (order.action == Action::kRebalance && idle));
  StatusOr<bool> done = InvalidArgument("this release of hopgraph does not know that order");
  switch (order.action) {
    case Action::kMove:
      done = PlanMove(layout, space, order);
      break;
    case Action::kSplit:
      done = PlanSplit(layout, space, order);
      break;
    case Action::kRebalance:
      done = Rebalance(layout);
      break;
    case Action::kDrain:
    case Action::kCancelDrain: {
      const bool drains = order.action == Action::kDrain;
      done = drains ? CheckDrain(layout, order.node) : true;
      if (!done.ok() || !layout.nodes.contains(order.node)) return done;
      if (layout.nodes.at(order.node).draining == drains) return done;
      HG_RETURN_IF_ERROR(sequencer_->SetServerState(
          order.node, drains ? ServerState::kDraining : ServerState::kServing));
      return !drains;  // It may have been given a new tablet since the survey.
    }
  }
  HG_RETURN_IF_ERROR(done.status());
  HG_ASSIGN_OR_RETURN(const size_t made, sequencer_->Rearrange(layout.edits));
  return *done && made == layout.edits.size();
}

StatusOr<bool> Steward::Rebalance(Layout& layout) {
  for (const auto& [id, node] : layout.nodes) {
    if (node.absent) return FailedPrecondition("node {} is down; start it or drain it first", id);
    if (!node.up) return false;  // A busy node may miss a survey.
  }
  PlanRepairs(layout);
  if (!IsCopying(layout)) PlanBalance(layout, RecentUsage());
  return !IsCopying(layout);
}

Layout Steward::Survey(bool measure) {
  RequestContext context(replica_.budget());
  const Clock::time_point start = Clock::now();
  const std::vector<TabletPiece> pieces = replica_.catalog().AllPieces();
  const std::vector<NodeReport> reports =
      peers_.ReportAll(context, measure ? Detail::kSizes : Detail::kLiveness);

  Layout layout{replica_.catalog().replicas()};
  std::set<ServerId> away;
  for (const NodeReport& report : reports) {
    // If this fails, the sequencer has stopped, and its successor is asked.
    if (report.wants_tick) sequencer_->Tick(report.status.applied).IgnoreError();
    const Layout::Node& node = layout.nodes[report.status.id] = Judge(report.status, reports);
    if (!node.sound()) away.insert(report.status.id);
  }
  if (measure) {
    Clock::duration interval = kMeasureEvery;
    if (options_.balance_every > 0s)
      interval = std::min<Clock::duration>(interval, options_.balance_every);
    const bool timed_out = !away.empty();
    measure_at_ =
        start + std::max(interval, (timed_out ? 2 : kMeasuringShare) * (Clock::now() - start));
  }
  sequencer_->SetAway(std::move(away));
  for (const TabletPiece& piece : pieces) {
    layout.pieces.push_back({piece, replica_.catalog().Members(piece.holders)});
    // A successor may have dropped them since, and then no edit of this steward is made.
    for (const ServerId holder : layout.pieces.back().holders) layout.nodes.try_emplace(holder);
    if (piece.copy.to != 0) layout.nodes.try_emplace(piece.copy.to);
  }
  Describe(reports, layout);
  Weigh(layout, RecentUsage());
  return layout;
}

Layout::Node Steward::Judge(const ServerStatus& status, std::span<const NodeReport> all) {
  Watched& watched = watched_[status.id];
  const bool answers = status.health.ok();
  // One that is cut off from etcd answers, but stands still.
  if (answers && (status.applied >= watched.due || status.applied > watched.applied)) {
    watched.last_up = Clock::now();
  }
  if (answers) watched.applied = status.applied;
  watched.due = replica_.timestamp();

  const Clock::duration away = Clock::now() - watched.last_up;
  const bool absent = away > kAbsentAfter;
  // As after its disk was replaced.
  const bool succeeded = std::ranges::any_of(all, [&](const NodeReport& other) {
    return other.status.id > status.id && other.status.address == status.address &&
           other.status.health.ok();
  });
  // One that still reports to etcd is slow, or it is this node that is cut off from the others,
  // whose copies it must not throw away.
  const Clock::duration silent = std::min(away, SilenceOf(status.id));
  const bool overdue = (log_is_filling_ ? away : silent) > options_.drop_after;
  const bool in_the_way = (status.draining && absent) || (log_is_filling_ && silent > kAbsentAfter);
  const bool lost = overdue || (!answers && (succeeded || in_the_way));
  return {status.zone, answers && !absent && !lost, absent, lost, status.draining, status.damaged};
}

void Steward::Describe(std::span<const NodeReport> reports, Layout& layout) {
  std::set<std::tuple<ServerId, TabletId, NodeId, Timestamp>> copied;
  for (const NodeReport& report : reports) {
    for (const NodeReport::Copy& copy : report.finished_copies) {
      copied.emplace(report.status.id, copy.tablet, copy.first, copy.began);
    }
    for (const NodeReport::Size& size : report.sizes) {
      sizes_[{size.tablet, size.subjects.first}] = {size.subjects.last, size.measured};
    }
  }
  for (Layout::Piece& piece : layout.pieces) {
    const auto& [tablet, subjects, holders, copy] = piece.placed;
    piece.copied = copied.contains({copy.to, tablet, subjects.first, copy.began});
    const auto size = sizes_.find({tablet, subjects.first});
    if (size != sizes_.end() && size->second.last == subjects.last) {
      piece.size = size->second.size;
    }
  }
}

bool Steward::BalanceIsDue(const Layout& layout) {
  if (options_.balance_every == 0s || Clock::now() < balance_at_) return false;
  balance_at_ = Clock::now() + options_.balance_every;
  uint64_t statements = 0;
  for (const Layout::Piece& piece : layout.pieces) statements += piece.size.statements;
  uint64_t reads = 0;
  for (const auto& [tablets, queries] : RecentUsage()) reads = std::max(reads, queries);
  return std::ranges::all_of(layout.nodes, [](const auto& node) { return node.second.up; }) &&
         (statements >= std::min(kStatementsWorthBalancing, options_.split_size) ||
          reads >= kReadsWorthBalancing);
}

Status Steward::DropEmptyNodes(const Layout& layout) {
  for (const auto& [id, node] : layout.nodes) {
    const auto needs_it = [id = id](const Layout::Piece& piece) {
      return piece.IsOn(id) || piece.placed.copy.to == id;
    };
    if (!(node.lost || node.damaged) || std::ranges::any_of(layout.pieces, needs_it)) continue;
    spdlog::warn("dropping storage node {}, which {}", id,
                 node.damaged ? "has a damaged store" : "has gone");
    HG_RETURN_IF_ERROR(sequencer_->SetServerState(id, ServerState::kDropped));
  }
  return OkStatus();
}

void Steward::NoteMembers(std::span<const LogMember> members) {
  const std::lock_guard lock(heard_mutex_);
  for (const LogMember& member : members) {
    Heard& heard = heard_[member.token];
    if (heard.revision != member.reported_revision) heard = {member.reported_revision};
  }
}

Steward::Clock::duration Steward::SilenceOf(ServerId server) {
  const uint64_t token = replica_.catalog().Server(server).token;
  const std::lock_guard lock(heard_mutex_);
  return Clock::now() - heard_[token].at;
}

void Steward::AddUsage(const Usage& usage) {
  const std::lock_guard lock(usage_mutex_);
  for (const auto& [tablets, queries] : usage) usage_[tablets] += queries;
}

Usage Steward::RecentUsage() {
  const std::lock_guard lock(usage_mutex_);
  if (Clock::now() >= usage_halved_ + kUsageHalfLife) {
    usage_halved_ = Clock::now();
    for (auto& [tablets, queries] : usage_) queries /= 2;
    absl::erase_if(usage_, [](const auto& entry) { return entry.second == 0; });
  }
  return usage_;
}

}  // namespace hopgraph
