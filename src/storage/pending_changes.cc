#include "storage/pending_changes.h"

#include "storage/predicate_index.h"
#include "storage/write_resolver.h"

namespace hopgraph::storage {

StatusOr<FamilyState> PendingChanges::StateOf(NodeId predicate, Family family) {
  return StateBelow(nullptr, predicate, family);
}

StatusOr<FamilyState> PendingChanges::StateBelow(const WriteLayer* end, NodeId predicate,
                                                 Family family) {
  FamilyState state{tablets_.empty_directory()};
  if (pending_ == nullptr || !Clears(pending_->clears, predicate, family)) {
    HG_ASSIGN_OR_RETURN(state, tablets_.StateAt({space_, predicate, family}, at_));
  }
  if (pending_ == nullptr) return state;
  const auto& tablets = pending_->tablets;
  auto [next, last] = predicate == kPredicateIndex ? std::pair(tablets.begin(), tablets.end())
                                                   : tablets.equal_range(predicate);
  for (; next != last; ++next) {
    for (const auto& layer : next->second) {
      if (layer.get() == end) break;
      HG_ASSIGN_OR_RETURN(auto change, ChangeOf(*layer, predicate, family));
      if (change->size() > 0) state.pending.push_back(std::move(change));
    }
  }
  return state;
}

StatusOr<std::shared_ptr<const Change>> PendingChanges::ChangeOf(const WriteLayer& layer,
                                                                 NodeId predicate, Family family) {
  const LayerChangeKey key{layer.id, at_, predicate, family};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  std::shared_ptr<const Change> change = layer.large() ? cache_.Find(key) : nullptr;
  if (!change) {
    HG_ASSIGN_OR_RETURN(Change resolved, Resolve(layer, predicate, family));
    const size_t bytes = layer.large() ? resolved.Pack() : 0;
    change = std::make_shared<const Change>(std::move(resolved));
    if (layer.large()) cache_.Put(key, change, bytes);
  }
  known_.emplace(key, change);
  return change;
}

StatusOr<Change> PendingChanges::Resolve(const WriteLayer& layer, NodeId predicate, Family family) {
  if (predicate == kPredicateIndex) {
    return Change{.inserted = DeriveIndexEntries(layer.writes, IndexPosition(family))};
  }
  const auto before = [&](Family other) { return StateBelow(&layer, predicate, other); };
  return WriteResolver(layer.tablet(), before).ChangeOf(family);
}

}  // namespace hopgraph::storage
