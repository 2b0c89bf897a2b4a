#include "storage/snapshot_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <mutex>

#include "storage/family_reader.h"
#include "storage/predicate_index.h"

namespace hopgraph::storage {
namespace {

class SnapshotView final : public StoreView {
 public:
  SnapshotView(Tablets& tablets, Namespace space, Timestamp at,
               std::shared_ptr<const WriteSet> pending)
      : tablets_(tablets), space_(space), at_(at), pending_(std::move(pending)) {}

  StatusOr<std::unique_ptr<ListReader>> Read(NodeId predicate, Family family) const override {
    // An unknown name may well be looked up as the id 0.
    if (predicate == kPredicateIndex) {
      return MakeFamilyReader(std::make_shared<FamilyView>(
          tablets_.resources().budget, tablets_.empty_directory(), at_, nullptr));
    }
    HG_ASSIGN_OR_RETURN(std::shared_ptr<FamilyView> view, ViewOf(predicate, family));
    return MakeFamilyReader(std::move(view));
  }

  StatusOr<std::unique_ptr<ListReader>> ReadIndex(NodeId, Tokenizer) const override {
    return std::unique_ptr<ListReader>();
  }

  StatusOr<std::vector<NodeId>> Predicates() const override {
    HG_RETURN_IF_ERROR(tablets_.CheckKnownAt(at_));
    std::vector<NodeId> predicates;
    if (!pending_ || !pending_->clear_default_graph || !pending_->clear_named_graphs) {
      tablets_.ForEach(space_, [&](NodeId predicate, const Tablet& tablet) {
        if (predicate >= kFirstNodeId && tablet.MayHaveStatementsAt(at_)) {
          predicates.push_back(predicate);
        }
      });
    }
    if (!pending_) return predicates;
    for (const auto& [predicate, writes] : pending_->tablets) {
      if (predicate >= kFirstNodeId && writes.inserted.size() > 0) predicates.push_back(predicate);
    }
    std::ranges::sort(predicates);
    predicates.erase(std::unique(predicates.begin(), predicates.end()), predicates.end());
    return predicates;
  }

  StatusOr<std::vector<NodeId>> PredicatesOf(NodeId node, Position position) const override {
    HG_ASSIGN_OR_RETURN(const std::shared_ptr<FamilyView> view,
                        ViewOf(kPredicateIndex, IndexFamily(position)));
    const Term bucket = Term::Node(IndexBucket(node, position));
    const BlockRange slots = view->slots().SlotsOf(bucket);
    std::vector<NodeId> predicates;
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
      HG_ASSIGN_OR_RETURN(const std::shared_ptr<const Block> block, view->Read(slot));
      const std::span<const NodeId> part = block->NodeTargets(block->Find(bucket));
      predicates.insert(predicates.end(), part.begin(), part.end());
    }
    return predicates;
  }

 private:
  StatusOr<std::shared_ptr<FamilyView>> ViewOf(NodeId predicate, Family family) const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<FamilyView>& view = views_[{predicate, family}];
    if (view) return view;
    std::shared_ptr<Directory> directory = tablets_.empty_directory();
    if (!pending_ || !Clears(*pending_, predicate, family)) {
      HG_ASSIGN_OR_RETURN(directory, tablets_.DirectoryAt({space_, predicate, family}, at_));
    }
    view = std::make_shared<FamilyView>(tablets_.resources().budget, std::move(directory), at_,
                                        PendingChange(predicate, family));
    return view;
  }

  std::unique_ptr<const Change> PendingChange(NodeId predicate, Family family) const {
    if (!pending_) return nullptr;
    Change change;
    if (predicate == kPredicateIndex) {
      change.inserted = DeriveIndexEntries(*pending_, IndexPosition(family));
    } else if (const auto found = pending_->tablets.find(predicate);
               found != pending_->tablets.end()) {
      change = DeriveChange(found->second, family);
    }
    return change.size() == 0 ? nullptr : std::make_unique<const Change>(std::move(change));
  }

  Tablets& tablets_;
  const Namespace space_;
  const Timestamp at_;
  const std::shared_ptr<const WriteSet> pending_;

  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<std::pair<NodeId, Family>, std::shared_ptr<FamilyView>> views_;
};

}  // namespace

std::unique_ptr<StoreView> MakeSnapshotView(Tablets& tablets, Namespace space, Timestamp at,
                                            std::shared_ptr<const WriteSet> pending) {
  return std::make_unique<SnapshotView>(tablets, space, at, std::move(pending));
}

}  // namespace hopgraph::storage
