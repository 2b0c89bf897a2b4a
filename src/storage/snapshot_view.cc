#include "storage/snapshot_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <mutex>

#include "base/unique.h"
#include "storage/family_reader.h"
#include "storage/predicate_index.h"

namespace hopgraph::storage {
namespace {

class SnapshotView final : public StoreView {
 public:
  SnapshotView(Tablets& tablets, VectorIndexes& vectors, LayerChangeCache& cache, Namespace space,
               Timestamp at, std::shared_ptr<const PendingWrites> pending, ViewScope scope)
      : tablets_(tablets),
        vectors_(vectors),
        space_(space),
        at_(at),
        within_horizon_(tablets.history().CheckHorizon(at)),
        pending_(std::move(pending)),
        scope_(std::move(scope)),
        changes_(tablets, cache, space, at, pending_.get()) {}

  StatusOr<std::unique_ptr<ListReader>> Read(NodeId predicate, Family family) const override {
    // An unknown name may well be looked up as the id 0.
    if (predicate == kPredicateIndex) return MakeFamilyReader(EmptyView());
    HG_ASSIGN_OR_RETURN(std::shared_ptr<FamilyView> view, ViewOf(predicate, family));
    if (!view) return FailedPrecondition("predicate {} has no such complete index", predicate);
    return MakeFamilyReader(std::move(view));
  }

  StatusOr<std::unique_ptr<ListReader>> ReadIndex(NodeId predicate,
                                                  Tokenizer tokenizer) const override {
    std::shared_ptr<FamilyView> view;
    if (HasTokenFamily(tokenizer)) {
      HG_ASSIGN_OR_RETURN(view, ViewOf(predicate, TokenFamily(tokenizer)));
    }
    return view ? MakeFamilyReader(std::move(view)) : nullptr;
  }

  std::optional<Buffer<NodeId>> FindNearest(NodeId predicate,
                                            const NearestQuery& query) const override {
    if (!SubjectsOf(predicate).all()) return std::nullopt;  // The nearest may all be hidden.
    return vectors_.FindNearest(space_, predicate, at_, pending_.get(), query);
  }

  StatusOr<std::vector<NodeId>> Predicates() const override {
    HG_RETURN_IF_ERROR(within_horizon_);
    HG_RETURN_IF_ERROR(tablets_.CheckKnownAt(at_));
    std::vector<NodeId> predicates;
    if (!pending_ || !pending_->clears.clear_default_graph ||
        !pending_->clears.clear_named_graphs) {
      tablets_.ForEach(space_, [&](NodeId predicate, const Tablet& tablet) {
        if (predicate >= kFirstNodeId && tablet.MayHaveStatementsAt(at_)) {
          predicates.push_back(predicate);
        }
      });
    }
    if (scope_) std::erase_if(predicates, [&](NodeId id) { return scope_(id).empty(); });
    if (!pending_) return predicates;
    const auto inserts = [](const auto& layer) { return layer->tablet().inserted.size() > 0; };
    for (const auto& [predicate, layers] : pending_->tablets) {
      if (predicate >= kFirstNodeId && std::ranges::any_of(layers, inserts)) {
        predicates.push_back(predicate);
      }
    }
    SortUnique(predicates);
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
  SubjectRanges SubjectsOf(NodeId predicate) const {
    return scope_ && predicate != kPredicateIndex ? scope_(predicate) : SubjectRanges::All();
  }

  // Null for a token family that is not complete.
  StatusOr<std::shared_ptr<FamilyView>> ViewOf(NodeId predicate, Family family) const {
    HG_RETURN_IF_ERROR(within_horizon_);
    const std::lock_guard lock(mutex_);
    std::shared_ptr<FamilyView>& view = views_[{predicate, family}];
    if (view) return view;
    const FamilyId id{space_, predicate, family};
    if (!IsTokenFamily(family)) {
      HG_ASSIGN_OR_RETURN(view, Open(id));
      return view;
    }
    const std::optional<IndexState> index = tablets_.indexes().Find(id);
    if (!index || !index->complete || at_ < index->since) return view;
    HG_ASSIGN_OR_RETURN(std::shared_ptr<FamilyView> opened, Open(id));
    // It may have been dropped, and so emptied, in between.
    const std::optional<IndexState> still = tablets_.indexes().Find(id);
    if (still && still->generation == index->generation) view = std::move(opened);
    return view;
  }

  StatusOr<std::shared_ptr<FamilyView>> Open(const FamilyId& id) const {
    SubjectRanges subjects = SubjectsOf(id.predicate);
    if (subjects.empty()) return EmptyView();
    HG_ASSIGN_OR_RETURN(FamilyState state, changes_.StateOf(id.predicate, id.family));
    return std::make_shared<FamilyView>(tablets_.resources().budget, id.family, std::move(state),
                                        std::move(subjects));
  }

  std::shared_ptr<FamilyView> EmptyView() const {
    return std::make_shared<FamilyView>(tablets_.resources().budget, Family::kForward,
                                        FamilyState{tablets_.empty_directory()});
  }

  Tablets& tablets_;
  VectorIndexes& vectors_;
  const Namespace space_;
  const Timestamp at_;
  const Status within_horizon_;  // When the view was made.
  const std::shared_ptr<const PendingWrites> pending_;
  const ViewScope scope_;

  mutable std::mutex mutex_;
  mutable PendingChanges changes_;
  mutable absl::flat_hash_map<std::pair<NodeId, Family>, std::shared_ptr<FamilyView>> views_;
};

}  // namespace

std::unique_ptr<StoreView> MakeSnapshotView(Tablets& tablets, VectorIndexes& vectors,
                                            LayerChangeCache& cache, Namespace space, Timestamp at,
                                            std::shared_ptr<const PendingWrites> pending,
                                            ViewScope scope) {
  return std::make_unique<SnapshotView>(tablets, vectors, cache, space, at, std::move(pending),
                                        std::move(scope));
}

}  // namespace hopgraph::storage
