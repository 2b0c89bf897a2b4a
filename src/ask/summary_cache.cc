#include "ask/summary_cache.h"

#include <condition_variable>

#include "ask/summarize.h"
#include "cluster/cluster.h"

namespace hopgraph::ask {
namespace {

using Clock = RequestContext::Clock;

constexpr uint64_t kSmallGraph = 100'000;  // Statements.
constexpr int kRestPerEffort = 30;         // So summaries take a thirtieth of the time at most.
constexpr size_t kMostSlots = 1024;

struct DatedSummary {
  Summary summary;
  Timestamp timestamp = 0;
  bool is_small = false;
  uint64_t estimated_statements = 0;
  Clock::time_point due;
};

// What the tablets' statistics now say of the summary's properties.
StatusOr<uint64_t> EstimateStatements(Snapshot& snapshot, const Summary& summary) {
  std::vector<NodeId> predicates;
  predicates.reserve(summary.properties.size());
  for (const Property& property : summary.properties) predicates.push_back(property.node);
  HG_ASSIGN_OR_RETURN(const std::vector<TabletInfo> tablets, snapshot.Describe(predicates));
  uint64_t statements = 0;
  for (const TabletInfo& each : tablets) statements += (*each.statistics)[Family::kForward].entries;
  return statements;
}

enum class Freshness : uint8_t { kGood, kDue, kUseless };

StatusOr<Freshness> FreshnessOf(const DatedSummary* dated, Snapshot& snapshot) {
  if (dated == nullptr) return Freshness::kUseless;
  if (dated->timestamp >= snapshot.timestamp()) return Freshness::kGood;
  if (dated->is_small) return Freshness::kUseless;
  HG_ASSIGN_OR_RETURN(const uint64_t now, EstimateStatements(snapshot, dated->summary));
  const auto [least, most] = std::minmax(now, dated->estimated_statements);
  if (most - least > most / 5) return Freshness::kUseless;
  return Clock::now() < dated->due ? Freshness::kGood : Freshness::kDue;
}

StatusOr<std::shared_ptr<const DatedSummary>> MakeDatedSummary(GraphReader& graph) {
  const Clock::time_point start = Clock::now();
  auto dated = std::make_shared<DatedSummary>();
  HG_RETURN_IF_ERROR(Summarize(graph, dated->summary));
  uint64_t statements = 0;
  for (const Property& property : dated->summary.properties) statements += property.statements;
  dated->timestamp = graph.snapshot().timestamp();
  dated->is_small = statements <= kSmallGraph;
  HG_ASSIGN_OR_RETURN(dated->estimated_statements,
                      EstimateStatements(graph.snapshot(), dated->summary));
  dated->due = Clock::now() + kRestPerEffort * (Clock::now() - start);
  return dated;
}

}  // namespace

struct SummaryCache::Slot {
  explicit Slot(MemoryBudget& budget) : cell(budget) {}

  CacheCell cell;
  bool is_being_made = false;  // Guarded by the cache's mutex.
  std::condition_variable made;
};

StatusOr<std::shared_ptr<const Summary>> SummaryCache::Get(GraphReader& graph,
                                                           std::string audience) {
  RequestContext& context = graph.context();
  std::unique_lock lock(mutex_);
  if (slots_.size() > kMostSlots) slots_.clear();
  std::shared_ptr<Slot>& place = slots_[{context.space(), std::move(audience)}];
  if (!place) place = std::make_shared<Slot>(context.budget());
  const std::shared_ptr<Slot> slot = place;
  while (true) {
    const auto known = slot->cell.Get<DatedSummary>();
    lock.unlock();
    HG_ASSIGN_OR_RETURN(const Freshness freshness, FreshnessOf(known.get(), graph.snapshot()));
    lock.lock();
    if (freshness == Freshness::kGood || (freshness == Freshness::kDue && slot->is_being_made)) {
      return std::shared_ptr<const Summary>(known, &known->summary);
    }
    if (slot->is_being_made) {
      slot->made.wait_for(lock, std::chrono::milliseconds(50));
      HG_RETURN_IF_ERROR(context.Check());
    } else if (slot->cell.Get<DatedSummary>() == known) {
      break;
    }
  }
  slot->is_being_made = true;
  lock.unlock();
  const auto made = MakeDatedSummary(graph);
  if (made.ok()) slot->cell.Put(*made, (*made)->summary.bytes());
  lock.lock();
  slot->is_being_made = false;
  slot->made.notify_all();
  HG_RETURN_IF_ERROR(made.status());
  return std::shared_ptr<const Summary>(*made, &(*made)->summary);
}

}  // namespace hopgraph::ask
