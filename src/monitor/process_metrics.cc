#include "monitor/process_metrics.h"

#include <unistd.h>

#include <ctime>
#include <fstream>

#include "monitor/counters.h"

namespace hopgraph {
namespace {

const std::time_t kStartedAt = std::time(nullptr);

size_t CountEntries(const std::filesystem::path& folder) {
  size_t count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error); !error && at != end(at);
       at.increment(error)) {
    ++count;
  }
  return count;
}

}  // namespace

void CollectProcess(const MemoryBudget& budget, Scrape& scrape) {
  scrape.Add("hopgraph_build_info", "Is 1.", 1, {{"version", HOPGRAPH_VERSION}});
  scrape.Add("hopgraph_memory_budget_bytes", "The value of --memory.", budget.limit());
  scrape.Add("hopgraph_memory_reserved_bytes", "The part of the budget that cannot be evicted.",
             budget.reserved());
  scrape.Add("hopgraph_cache_bytes", "The part of the budget that the caches hold.",
             budget.cached());
  scrape.Add("hopgraph_cache_evictions_total", "Cached values dropped to make room.",
             budget.evictions());

  // These have the names that all of Prometheus's own clients give them.
  scrape.Add("process_start_time_seconds", "When the process started, in Unix time.", kStartedAt);
  scrape.Add("process_cpu_seconds_total", "Processor time used.",
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (int64_t mapped = 0, resident = 0; std::ifstream("/proc/self/statm") >> mapped >> resident) {
    scrape.Add("process_resident_memory_bytes", "Resident memory.",
               resident * sysconf(_SC_PAGESIZE));
  }
  scrape.Add("process_threads", "Threads.", CountEntries("/proc/self/task"));
  scrape.Add("process_open_fds", "Open files and connections.", CountEntries("/proc/self/fd"));
  scrape.Add("process_max_fds", "The limit on open files and connections.", sysconf(_SC_OPEN_MAX));
}

void CollectStore(const std::filesystem::path& data, Scrape& scrape) {
  scrape.Add("hopgraph_block_cache_hits_total", "Blocks that were found decoded in memory.",
             counters::block_cache_hits.total());
  scrape.Add("hopgraph_block_cache_misses_total", "Blocks that had to be read and decoded.",
             counters::block_cache_misses.total());
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(data, error);
  if (error) return;
  scrape.Add("hopgraph_disk_size_bytes", "The size of the data folder's volume.", disk.capacity);
  scrape.Add("hopgraph_disk_available_bytes", "The room left on it.", disk.available);
}

}  // namespace hopgraph
