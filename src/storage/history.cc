#include "storage/history.h"

#include <algorithm>

namespace hopgraph::storage {

void History::Add(Timestamp through, std::shared_ptr<const kv::Snapshot> snapshot) {
  constexpr size_t kMostEras = 16 << 10;
  const std::lock_guard lock(mutex_);
  // The folds within one large commit need no era, as nobody reads half of it.
  if (through <= end_) return;
  eras_.push_back({end_, through, std::move(snapshot), Clock::now()});
  end_ = through;
  if (eras_.size() > kMostEras) eras_.pop_front();
}

void History::ForgetBefore(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  while (!eras_.empty() && eras_.front().ended <= time) eras_.pop_front();
}

void History::KeepWarm(std::shared_ptr<const void> directory) {
  const std::lock_guard lock(mutex_);
  warm_.emplace_back(Clock::now(), std::move(directory));
}

void History::CoolBefore(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  while (!warm_.empty() && warm_.front().first <= time) warm_.pop_front();
}

StatusOr<History::Era> History::Find(Timestamp at) const {
  const std::lock_guard lock(mutex_);
  const Timestamp horizon = eras_.empty() ? end_ : eras_.front().begin;
  if (at < horizon) {
    return FailedPrecondition(
        "the snapshot at timestamp {} is too old: the oldest that is kept is {}; start again", at,
        horizon);
  }
  HG_CHECK(at < end_);
  return *std::ranges::upper_bound(eras_, at, std::less(), &Era::end);
}

}  // namespace hopgraph::storage
