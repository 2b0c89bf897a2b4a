#include "storage/fold_scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace hopgraph::storage {
namespace {

using std::chrono::milliseconds;

constexpr size_t kBudgetShare = 8;
constexpr size_t kMostFoldBytes = 256 << 20;
// A reader of an old snapshot replays at most this many times the deltas that start a fold.
constexpr size_t kFoldsPerReplay = 4;
constexpr milliseconds kTick(500);
constexpr milliseconds kDeltaAge(1500);
constexpr milliseconds kWarmTime(1000);
// Unless memory runs short, a fold is followed by a rest this many times as long. That bounds the
// share of a core, and the disk writes, that scattered small commits cause.
constexpr int kRestWhenCrowded = 4;
constexpr int kRestOtherwise = 20;
constexpr std::chrono::seconds kLongestRest(20);

}  // namespace

FoldScheduler::FoldScheduler(Tablets& tablets, const StoreOptions& options)
    : tablets_(tablets),
      options_(options),
      fold_bytes_(
          std::clamp<size_t>(tablets.resources().budget.limit() / kBudgetShare, 1, kMostFoldBytes)),
      thread_([this] { Run(); }) {}

FoldScheduler::~FoldScheduler() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_one();
  thread_.join();
}

void FoldScheduler::Add(Backlog added) {
  if (added.families.empty()) return;
  const std::lock_guard lock(mutex_);
  if (backlog_.families.empty()) backlog_since_ = Clock::now();
  backlog_.families.merge(added.families);
  backlog_.sequence = added.sequence;
  backlog_.through = added.through;
  backlog_.bytes += added.bytes;
  backlog_.crowded |= added.crowded;
  if (FoldIsDue()) work_.notify_one();
}

Status FoldScheduler::WaitForRoom() { return WaitUntilBelow(2 * fold_bytes_); }

Status FoldScheduler::WaitForSpareRoom() { return WaitUntilBelow(fold_bytes_ + fold_bytes_ / 2); }

Status FoldScheduler::WaitUntilBelow(size_t bytes) {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return !failure_.ok() || backlog_.bytes + folding_bytes_ < bytes; });
  return failure_;
}

void FoldScheduler::Fail(const Status& status) {
  spdlog::error("storage takes no more writes until it is restarted: {}", Message(status));
  const std::lock_guard lock(mutex_);
  failure_.Update(status);
  room_.notify_all();
}

Status FoldScheduler::FoldNow() {
  const std::lock_guard folding(folding_);
  std::unique_lock lock(mutex_);
  if (!failure_.ok() || backlog_.families.empty()) return failure_;
  const Backlog backlog = std::exchange(backlog_, {});
  folding_bytes_ = backlog.bytes;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  tablets_.history().CoolBefore(start);
  const bool large = backlog.bytes >= fold_bytes_ / 2;
  const Status status = FoldBacklog(tablets_, options_, backlog, large);
  if (!status.ok()) Fail(WithContext(status, "folding deltas into blocks"));
  const Clock::time_point end = Clock::now();

  lock.lock();
  folding_bytes_ = 0;
  last_fold_end_ = end;
  last_fold_duration_ = end - start;
  room_.notify_all();
  lock.unlock();
  ThinHistory();
  lock.lock();
  return failure_;
}

bool FoldScheduler::FoldIsDue() const {
  if (backlog_.families.empty() || !failure_.ok()) return false;
  if (backlog_.bytes >= fold_bytes_) return true;
  const Clock::time_point now = Clock::now();
  const Clock::duration rest =
      last_fold_duration_ * (backlog_.crowded ? kRestWhenCrowded : kRestOtherwise);
  return now - last_fold_end_ >= std::min<Clock::duration>(rest, kLongestRest) &&
         (backlog_.crowded || now - backlog_since_ >= kDeltaAge);
}

void FoldScheduler::ThinHistory() {
  tablets_.history().Thin(Clock::now() - options_.thin_after, kFoldsPerReplay * fold_bytes_);
}

void FoldScheduler::Tidy() {
  tablets_.history().CoolBefore(Clock::now() - kWarmTime);
  tablets_.Trim();
  const std::lock_guard folding(folding_);
  ThinHistory();
}

void FoldScheduler::Run() {
  Clock::time_point next_tick = Clock::now() + kTick;
  while (true) {
    std::unique_lock lock(mutex_);
    const bool due = work_.wait_until(lock, next_tick, [&] { return stopping_ || FoldIsDue(); });
    if (stopping_) return;
    lock.unlock();
    if (due) FoldNow().IgnoreError();  // The writer gets it from WaitForRoom.
    if (Clock::now() >= next_tick) {
      Tidy();
      next_tick = Clock::now() + kTick;
    }
  }
}

}  // namespace hopgraph::storage
