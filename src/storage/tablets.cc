#include "storage/tablets.h"

#include <mutex>

namespace hopgraph::storage {

Tablet* Tablets::Find(Namespace space, NodeId predicate) {
  const std::shared_lock lock(mutex_);
  const auto found = tablets_.find({space, predicate});
  return found == tablets_.end() ? nullptr : &found->second;
}

Tablet& Tablets::FindOrAdd(Namespace space, NodeId predicate) {
  if (Tablet* tablet = Find(space, predicate)) return *tablet;
  const std::lock_guard lock(mutex_);
  return tablets_.try_emplace({space, predicate}, resources_, space, predicate).first->second;
}

void Tablets::ForEach(Namespace space, absl::FunctionRef<void(NodeId, Tablet&)> visit) {
  const std::shared_lock lock(mutex_);
  for (auto next = tablets_.lower_bound({space, 0});
       next != tablets_.end() && next->first.first == space; ++next) {
    visit(next->first.second, next->second);
  }
}

Status Tablets::CheckKnownAt(Timestamp at) const {
  return at < first_folded_ ? history_.Find(at).status() : OkStatus();
}

StatusOr<std::shared_ptr<Directory>> Tablets::DirectoryAt(const FamilyId& id, Timestamp at) {
  HG_RETURN_IF_ERROR(CheckKnownAt(at));
  Tablet* tablet = Find(id.space, id.predicate);
  if (tablet == nullptr) return empty_;
  HG_ASSIGN_OR_RETURN(std::shared_ptr<Directory> directory,
                      tablet->DirectoryAt(id.family, at, history_));
  if (!directory) return empty_;
  return directory;
}

StatusOr<FamilyState> Tablets::StateAt(const FamilyId& id, Timestamp at) {
  HG_ASSIGN_OR_RETURN(std::shared_ptr<Directory> directory, DirectoryAt(id, at));
  const Cut cut = directory->CutAt(at);
  return FamilyState{std::move(directory), cut};
}

void Tablets::Trim() {
  constexpr size_t kBudgetShare = 8;
  if (directory_bytes_ <= resources_.budget.limit() / kBudgetShare) return;
  const std::shared_lock lock(mutex_);
  for (auto& [id, tablet] : tablets_) tablet.CloseIfIdle();
}

}  // namespace hopgraph::storage
