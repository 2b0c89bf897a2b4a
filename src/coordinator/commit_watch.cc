#include "coordinator/commit_watch.h"

#include <map>

#include "access/policy.h"
#include "base/child_context.h"
#include "base/clock.h"

namespace hopgraph {

using namespace std::chrono_literals;

CommitWatch::Watcher::Watcher(CommitWatch& watch, Namespace space) : watch_(watch), space_(space) {
  const std::lock_guard lock(watch_.mutex_);
  if (!watch_.thread_.joinable()) {
    watch_.thread_ = std::jthread([&watch](const std::stop_token& stop) { watch.Follow(stop); });
  }
  touched_at_ = watch_.announced_;
  position_ = watch_.watchers_.insert(watch_.watchers_.end(), this);
  watch_.wanted_.notify_one();
}

CommitWatch::Watcher::~Watcher() {
  const std::lock_guard lock(watch_.mutex_);
  watch_.watchers_.erase(position_);
}

bool CommitWatch::Watcher::AwaitStale(const std::stop_token& stop,
                                      std::chrono::milliseconds patience) {
  std::unique_lock lock(watch_.mutex_);
  return became_stale_.wait_for(lock, stop, patience, [this] { return IsStale(); });
}

// It stays stale if the run has missed a commit. Even one that was announced before the run can be
// missed, as a storage node may show it before the sequencer does.
void CommitWatch::Watcher::Watch(WatchedReads reads) {
  const std::lock_guard lock(watch_.mutex_);
  // The commits during the run were held against the reads of the run before.
  if (!reads.HasPlacesOf(reads_)) touched_at_ = watch_.announced_;
  reads_ = std::move(reads);
  in_doubt_ = false;
}

void CommitWatch::Announce(std::optional<Namespace> space, const WrittenPlaces& written) {
  const std::lock_guard lock(mutex_);
  announced_ = std::max(announced_, written.newest);
  for (Watcher* watcher : watchers_) {
    if ((space && watcher->space_ != space) || !watcher->reads_.AreTouchedBy(written)) continue;
    watcher->touched_at_ = std::max(watcher->touched_at_, written.newest);
    watcher->became_stale_.notify_one();
  }
}

void CommitWatch::DoubtAll() {
  const std::lock_guard lock(mutex_);
  for (Watcher* watcher : watchers_) {
    watcher->in_doubt_ = true;
    watcher->became_stale_.notify_one();
  }
}

Status CommitWatch::Advance(RequestContext& context, std::optional<HistoryPlace>& place) {
  if (!place) {
    HG_ASSIGN_OR_RETURN(const Progress now, archive_.Now(context));
    place = HistoryPlace::Of(now);
    Announce(std::nullopt, {now.timestamp, true});
  }
  HG_ASSIGN_OR_RETURN(const std::vector<HistoryGroup> groups,
                      archive_.ReadHistory(context, *place, 1s));
  std::vector<LoggedCommit> commits;
  for (const HistoryGroup& group : groups) {
    HG_RETURN_IF_ERROR(DecodeCommits(group, std::nullopt, commits));
  }
  std::map<Namespace, std::vector<const LoggedCommit*>> by_space;
  for (const LoggedCommit& commit : commits) by_space[commit.space].push_back(&commit);
  for (const auto& [space, own] : by_space) {
    // A change of anyone's rights may change any result.
    Announce(space == kPolicyNamespace ? std::nullopt : std::optional(space),
             WrittenPlaces::Of(own));
  }
  if (!groups.empty()) place = groups.back().end;
  return OkStatus();
}

void CommitWatch::Follow(const std::stop_token& stop) {
  std::optional<HistoryPlace> place;
  while (!stop.stop_requested()) {
    if (std::unique_lock lock(mutex_); watchers_.empty()) {
      place.reset();
      if (!wanted_.wait(lock, stop, [this] { return !watchers_.empty(); })) return;
    }
    ChildContext context(budget_, stop, RequestContext::Clock::now() + 30s);
    if (Advance(context, place).ok()) continue;
    // Starting afresh misses nothing, whatever has gone wrong. Meanwhile the queries find out for
    // themselves whether this process is cut off.
    place.reset();
    DoubtAll();
    Pause(stop, 250ms);
  }
}

}  // namespace hopgraph
