#include "loader/live_workspace.h"

#include <algorithm>

#include "base/parallel.h"

namespace hopgraph::loader {
namespace {

// A table costs each holder a file and a sync, which fewer statements do not repay, unless they
// take this many bytes.
constexpr uint64_t kFewestTableStatements = 4096;
constexpr uint64_t kFewestTableBytes = 4 << 20;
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

std::vector<NodeId> LargePredicates(std::vector<PredicateSize> sizes) {
  const auto weight = [](const PredicateSize& size) {
    return std::max(size.statements * (kFewestTableBytes / kFewestTableStatements), size.bytes);
  };
  std::ranges::stable_sort(sizes, std::greater(), weight);
  std::vector<NodeId> large;
  for (const PredicateSize& size : sizes) {
    if (weight(size) < kFewestTableBytes || large.size() == kMostTablePredicates) break;
    if (size.predicate != kGraphRegistry) large.push_back(size.predicate);
  }
  return large;
}

}  // namespace hopgraph::loader
