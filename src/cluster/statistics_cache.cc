#include "cluster/statistics_cache.h"

#include <map>
#include <vector>

namespace hopgraph {
namespace {

// A copy is stale once it is this old and there has been a commit since.
constexpr auto kFreshFor = std::chrono::seconds(2);

}  // namespace

Status StatisticsCache::Fill(RequestContext& context, Timestamp at,
                             std::span<const NodeId> predicates, std::span<TabletInfo> tablets) {
  const auto now = RequestContext::Clock::now();
  std::map<ServerId, std::vector<size_t>> misses;
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < tablets.size(); ++i) {
    if (tablets[i].server == 0) continue;
    const auto copy = copies_.find(std::pair(context.space(), predicates[i]));
    if (copy != copies_.end() &&
        (copy->second.timestamp >= at || now < copy->second.fetched + kFreshFor)) {
      tablets[i].statistics = copy->second.statistics;
    } else {
      misses[tablets[i].server].push_back(i);
    }
  }
  for (const auto& [server, rows] : misses) {
    lock.unlock();
    std::vector<NodeId> wanted;
    for (const size_t i : rows) wanted.push_back(predicates[i]);
    HG_ASSIGN_OR_RETURN(const auto fetched, peers_.Statistics(context, server, at, wanted));
    lock.lock();
    for (size_t i = 0; i < rows.size(); ++i) {
      tablets[rows[i]].statistics = fetched[i];
      copies_[{context.space(), wanted[i]}] = {fetched[i], at, now};
    }
  }
  return OkStatus();
}

}  // namespace hopgraph
