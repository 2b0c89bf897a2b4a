#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <memory>
#include <mutex>

#include "base/memory_budget.h"

namespace hopgraph {

// The values most recently put, any of which the budget may drop. Thread-safe.
template <class Key, class Value>
class KeyedCache {
 public:
  explicit KeyedCache(MemoryBudget& budget) : budget_(budget) {}

  // Null if there is none.
  std::shared_ptr<const Value> Find(const Key& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = cells_.find(key);
    return found == cells_.end() ? nullptr : found->second.template Get<Value>();
  }

  void Put(const Key& key, std::shared_ptr<const Value> value, size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto [cell, added] = cells_.try_emplace(key, budget_);
    cell->second.Put(std::move(value), bytes);
    if (added) order_.push_back(key);
    if (order_.size() <= kMostKeys) return;
    cells_.erase(order_.front());
    order_.pop_front();
  }

 private:
  static constexpr size_t kMostKeys = 4096;

  MemoryBudget& budget_;
  mutable std::mutex mutex_;
  absl::node_hash_map<Key, CacheCell> cells_;
  std::deque<Key> order_;
};

}  // namespace hopgraph
