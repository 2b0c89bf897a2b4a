#pragma once

#include <chrono>
#include <deque>
#include <utility>

#include "base/ids.h"

namespace hopgraph {

// How long a snapshot stays readable after a newer one exists.
inline constexpr std::chrono::minutes kSnapshotLifetime{5};

// Says how far the snapshot horizon may move. Every node keeps one, so that a new sequencer goes on
// where the last one stopped, and no two clocks are compared. Not thread-safe.
class HorizonClock {
 public:
  using Clock = std::chrono::steady_clock;

  explicit HorizonClock(Clock::duration lifetime) : lifetime_(lifetime) {}

  // Notes that `applied` exists by now, and returns a timestamp that has existed for the lifetime.
  // That moves about thirty times in a lifetime.
  Timestamp Advance(Timestamp applied, Clock::time_point now) {
    constexpr int kSteps = 30;
    if (seen_.empty() || now >= seen_.back().first + lifetime_ / kSteps) {
      seen_.emplace_back(now, applied);
    }
    for (; !seen_.empty() && now >= seen_.front().first + lifetime_; seen_.pop_front()) {
      due_ = seen_.front().second;
    }
    return due_;
  }

 private:
  const Clock::duration lifetime_;
  std::deque<std::pair<Clock::time_point, Timestamp>> seen_;
  Timestamp due_ = 0;
};

}  // namespace hopgraph
