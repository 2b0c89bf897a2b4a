#include "cluster/statistics_cache.h"

#include <algorithm>
#include <map>
#include <vector>

namespace hopgraph {
namespace {

// A copy is stale once it is this old and there has been a commit since.
constexpr auto kFreshFor = std::chrono::seconds(2);

// Adds the statistics of another share of a tablet. The keys that are not subjects recur in each.
std::shared_ptr<const TabletStatistics> SumOfShares(TabletStatistics sum,
                                                    const TabletStatistics& share) {
  for (size_t number = 0; number < kStoredFamilyCount; ++number) {
    FamilyStatistics& family = sum.families[number];
    FamilyStatistics other = share.families[number];
    if (other.entries > family.entries) std::swap(family, other);
    family.entries += other.entries;
    family.squared_sizes += other.squared_sizes;
    family.key_kinds |= other.key_kinds;
    family.keys = IsKeyedBySubject(static_cast<Family>(number)) ? family.keys + other.keys
                                                                : std::max(family.keys, other.keys);
    for (KeyCount& heavy : family.heavy_hitters) {
      for (const KeyCount& same : other.heavy_hitters) {
        if (same.key.get() == heavy.key.get()) heavy.entries += same.entries;
      }
    }
    std::ranges::stable_sort(family.heavy_hitters, std::greater(), &KeyCount::entries);
  }
  return std::make_shared<const TabletStatistics>(std::move(sum));
}

}  // namespace

Status StatisticsCache::Fill(RequestContext& context, Timestamp at,
                             std::span<const NodeId> predicates, std::span<TabletInfo> tablets) {
  const auto now = RequestContext::Clock::now();
  const auto key_of = [&](size_t i, ReplicaSet set) {
    return Key{{context.space(), predicates[i]}, set};
  };
  std::map<ReplicaSet, std::vector<NodeId>> misses;
  const auto check = [&](size_t i, ReplicaSet set) {
    const auto copy = copies_.find(key_of(i, set));
    if (copy == copies_.end() ||
        (copy->second.timestamp < at && now >= copy->second.fetched + kFreshFor)) {
      misses[set].push_back(predicates[i]);
    }
  };
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < tablets.size(); ++i) {
    if (tablets[i].server != 0 && tablets[i].shares.empty()) check(i, tablets[i].server);
    for (const TabletShare& share : tablets[i].shares) check(i, share.server);
  }
  for (const auto& [set, wanted] : misses) {
    lock.unlock();
    HG_ASSIGN_OR_RETURN(const auto fetched, peers_.Statistics(context, set, at, wanted));
    lock.lock();
    for (size_t i = 0; i < wanted.size(); ++i) {
      copies_[{{context.space(), wanted[i]}, set}] = {fetched[i], at, now};
    }
  }
  for (size_t i = 0; i < tablets.size(); ++i) {
    TabletInfo& tablet = tablets[i];
    if (tablet.server != 0) tablet.statistics = copies_.at(key_of(i, tablet.server)).statistics;
    for (const TabletShare& share : tablet.shares) {
      if (share.server == tablet.server) continue;
      tablet.statistics =
          SumOfShares(*tablet.statistics, *copies_.at(key_of(i, share.server)).statistics);
    }
  }
  return OkStatus();
}

}  // namespace hopgraph
