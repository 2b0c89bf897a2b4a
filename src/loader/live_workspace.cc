#include "loader/live_workspace.h"

#include <algorithm>

#include "base/parallel.h"

namespace hopgraph::loader {
namespace {

// A table costs each holder a file and a sync, which fewer statements do not repay.
constexpr uint64_t kFewestTableStatements = 4096;
constexpr size_t kMostTablePredicates = 1024;

// Neighbouring predicates have different holders, so each gets a table of its own.
class TablePerPredicate final : public TabletBuilder {
 public:
  explicit TablePerPredicate(BulkTablets& tablets) : tablets_(tablets) {}

  Status Add(NodeId predicate, Family family, const Entries& entries) override {
    if (std::exchange(predicate_, predicate) != predicate) {
      HG_RETURN_IF_ERROR(Finish());
      table_ = tablets_.NewBuilder(predicate);
    }
    return table_->Add(predicate, family, entries);
  }

  Status Finish() override { return table_ ? table_->Finish() : OkStatus(); }

 private:
  BulkTablets& tablets_;
  NodeId predicate_ = 0;
  std::unique_ptr<TabletBuilder> table_;
};

}  // namespace

std::optional<LiveWorkspace> LiveWorkspace::Reserve(RequestContext& context) {
  constexpr size_t kLeastBytes = 4 << 20;
  MemoryBudget& budget = context.budget();
  // However many loads there are, half of the budget is left to the rest.
  const size_t bytes = std::min(budget.limit() / 4, CoreCount() * (size_t{256} << 20));
  LiveWorkspace workspace{PlanWorkspace(budget, bytes, {}), Reservation(budget)};
  workspace.request = &context;
  if (bytes < kLeastBytes || budget.reserved() + bytes > budget.limit() / 2 ||
      !workspace.memory.Resize(bytes).ok()) {
    return std::nullopt;
  }
  return workspace;
}

Status LiveWorkspace::Fill(BulkTablets& tablets, const std::vector<Partition>& partitions,
                           Contested contested) const {
  const TabletPlan plan{std::move(contested),
                        [&] { return std::make_unique<TablePerPredicate>(tablets); },
                        [&](NodeId predicate) {
                          return std::ranges::binary_search(tablets.predicates(), predicate);
                        }};
  return BuildTablets(*this, partitions, plan, nullptr).status();
}

std::vector<NodeId> LargePredicates(std::vector<std::pair<uint64_t, NodeId>> sizes) {
  std::ranges::sort(sizes, std::greater());
  std::vector<NodeId> large;
  for (const auto& [statements, predicate] : sizes) {
    if (statements < kFewestTableStatements || large.size() == kMostTablePredicates) break;
    if (predicate != kGraphRegistry) large.push_back(predicate);
  }
  return large;
}

}  // namespace hopgraph::loader
