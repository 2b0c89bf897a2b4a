#include "objects/object_cache.h"

#include <algorithm>
#include <bit>

#include "access/rights.h"

namespace hopgraph::objects {

EntryPtr CacheView::Find(NodeId node, std::string_view type) const {
  EntryPtr entry = store.Find({audience, node, type});
  if (!entry || marks.MayHaveChanged(entry->predicate, node, std::min(entry->at, at))) {
    return nullptr;
  }
  return entry;
}

ChangeMarks& ObjectCache::MarksOf(Namespace space) {
  // About one slot for each entry that fits.
  constexpr size_t kBudgetPerSlot = 2 << 10;
  constexpr size_t kMostSlots = 4 << 20;
  const std::lock_guard lock(mutex_);
  if (slots_.empty()) {
    const size_t count = std::min(std::bit_ceil(budget_.limit() / kBudgetPerSlot), kMostSlots);
    slots_ = std::vector<ChangeMarks::Slot>(count);
    memory_.ForceResize(slots_.size() * sizeof slots_[0]);
  }
  return marks_.try_emplace(space, space, slots_).first->second;
}

CacheView ObjectCache::View(Namespace space, const Rights* rights, Timestamp at) {
  Audience audience(space, std::nullopt);
  if (rights != nullptr && !rights->Allow(kReadRight, kEveryPredicate)) {
    audience.second = rights->PredicatesWith(kReadRight);
  }
  const ChangeMarks& marks = MarksOf(space);
  const std::lock_guard lock(mutex_);
  return {store_, marks,
          audiences_.try_emplace(std::move(audience), audiences_.size()).first->second, at};
}

}  // namespace hopgraph::objects
