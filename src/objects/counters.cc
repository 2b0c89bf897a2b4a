#include "objects/counters.h"

#include "monitor/scrape.h"

namespace hopgraph::objects {

void CollectObjectCache(Scrape& scrape) {
  const CacheCounters& counted = cache_counters;
  scrape.Add("hopgraph_object_cache_hits_total", "Reads that the object cache answered.",
             counted.hits.load());
  scrape.Add("hopgraph_object_cache_misses_total", "Reads that it could not answer at once.",
             counted.misses.load());
  scrape.Add("hopgraph_object_cache_merged_misses_total",
             "Entries that a request waited for, as another was reading them.",
             counted.merged_misses.load());
  scrape.Add("hopgraph_object_cache_stale_requests_total",
             "Requests that it answered without a new snapshot.", counted.stale_requests.load());
  scrape.Add("hopgraph_object_cache_commits_total", "Commits that it has followed.",
             counted.commits.load());
  scrape.Add("hopgraph_object_cache_flushes_total", "Times that a namespace lost all its entries.",
             counted.flushes.load());
  scrape.Add("hopgraph_object_cache_bypasses_total",
             "Requests that went without it, as it could not follow the log.",
             counted.bypasses.load());
  scrape.Add("hopgraph_object_cache_bytes", "The memory of its entries.", counted.bytes.load());
}

}  // namespace hopgraph::objects
