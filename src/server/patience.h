#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>

#include "server/limits.h"

namespace hopgraph {

// How much longer the server will wait for a client. Waiting uses it up, and each byte that passes
// earns some back, so a client that trickles runs out as surely as a silent one. One thread at a
// time waits; any may look on.
class Patience {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Patience(Clock::duration most) : most_(most), left_(most) {}

  void Renew(Clock::duration most) { most_ = left_ = most; }
  void Earn(size_t bytes) {
    constexpr auto kPerByte =
        Clock::duration(std::chrono::seconds(1)) / limits::kLeastBytesPerSecond;
    left_ = std::min(most_, left_.load() + static_cast<int64_t>(bytes) * kPerByte);
  }
  // Returns what `wait` does, and charges the time that it took.
  template <class Wait>
  auto Spend(Wait wait) {
    BeginWait();
    const auto result = wait();
    EndWait();
    return result;
  }
  // The same for a wait that holds no thread.
  void BeginWait() { waiting_since_ = Clock::now(); }
  void EndWait() {
    const Clock::duration spent = Clock::now() - waiting_since_.exchange(kNotWaiting);
    left_ = std::max(left_.load() - spent, Clock::duration::zero());
  }

  // As it was when the present wait began.
  Clock::duration left() const { return left_; }
  // How long the present wait has lasted, or zero.
  Clock::duration waited() const {
    const Clock::time_point since = waiting_since_;
    return since == kNotWaiting ? Clock::duration::zero() : Clock::now() - since;
  }

 private:
  static constexpr Clock::time_point kNotWaiting = Clock::time_point::max();

  Clock::duration most_;
  std::atomic<Clock::duration> left_;
  std::atomic<Clock::time_point> waiting_since_ = kNotWaiting;
};

}  // namespace hopgraph
