// Events that happen far below any request, counted for the whole process.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hopgraph {

// A count that many threads can raise at once without sharing a cache line.
class EventCounter {
 public:
  void Increment() {
    static constinit std::atomic<size_t> threads = 0;
    thread_local const size_t stripe = threads++ % kStripes;
    stripes_[stripe].count.fetch_add(1, std::memory_order_relaxed);
  }

  uint64_t total() const {
    uint64_t sum = 0;
    for (const Stripe& stripe : stripes_) sum += stripe.count.load(std::memory_order_relaxed);
    return sum;
  }

 private:
  static constexpr size_t kStripes = 64;
  struct alignas(64) Stripe {
    std::atomic<uint64_t> count = 0;
  };

  std::array<Stripe, kStripes> stripes_;
};

namespace counters {

inline constinit EventCounter block_cache_hits;
inline constinit EventCounter block_cache_misses;
inline constinit EventCounter conflict_retries;

}  // namespace counters
}  // namespace hopgraph
