#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <stop_token>

#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"

namespace hopgraph {

// What every part of one request shares: its limits, and the count of calls made for it.
// Thread-safe.
class RequestContext {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RequestContext(MemoryBudget& budget,
                          Clock::time_point deadline = Clock::time_point::max(),
                          Namespace space = kDefaultNamespace)
      : budget_(budget), deadline_(deadline), space_(space) {}

  MemoryBudget& budget() const { return budget_; }
  Clock::time_point deadline() const { return deadline_; }
  Namespace space() const { return space_; }

  // Fails once the request is cancelled or late. Long work calls this once per batch.
  Status Check() const {
    if (stop_.stop_requested()) return Cancelled("the request was cancelled");
    if (Clock::now() > deadline_) return DeadlineExceeded("the request ran past its deadline");
    return OkStatus();
  }
  void Cancel() { stop_.request_stop(); }
  // Blocking calls hang a std::stop_callback on this.
  std::stop_token stop_token() const { return stop_.get_token(); }

  void CountHop() {
    ++hop_calls_;
    ++total_calls_;
  }
  // Counts network calls other than hops: the snapshot, names, statistics and commits.
  void CountCalls(uint64_t calls = 1) { total_calls_ += calls; }
  uint64_t hop_calls() const { return hop_calls_; }
  uint64_t total_calls() const { return total_calls_; }

 private:
  MemoryBudget& budget_;
  const Clock::time_point deadline_;
  const Namespace space_;
  std::stop_source stop_;
  std::atomic<uint64_t> hop_calls_ = 0;
  std::atomic<uint64_t> total_calls_ = 0;
};

}  // namespace hopgraph
