// What the cache has done, for the whole process.
#pragma once

#include <atomic>
#include <cstdint>

namespace hopgraph {
class Scrape;
}

namespace hopgraph::objects {

struct CacheCounters {
  std::atomic<uint64_t> hits = 0;
  std::atomic<uint64_t> misses = 0;
  std::atomic<uint64_t> merged_misses = 0;
  std::atomic<uint64_t> stale_requests = 0;
  std::atomic<uint64_t> commits = 0;
  std::atomic<uint64_t> flushes = 0;
  std::atomic<uint64_t> bypasses = 0;
  std::atomic<uint64_t> bytes = 0;
};

inline constinit CacheCounters cache_counters;

void CollectObjectCache(Scrape& scrape);

}  // namespace hopgraph::objects
