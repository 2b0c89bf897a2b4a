#include "cluster/cache_warmer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "base/child_context.h"
#include "base/clock.h"

namespace hopgraph {
namespace {

constexpr std::chrono::milliseconds kSurveyInterval{1000};
// Folds follow the last commit within this many surveys, and the blocks that they write are cold.
constexpr int kSurveysUntilFolded = 24;
constexpr size_t kGuessedNameBytes = 96;

}  // namespace

CacheWarmer::CacheWarmer(MemoryBudget& budget, Survey survey)
    : budget_(budget),
      survey_(std::move(survey)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void CacheWarmer::Run(const std::stop_token& stop) {
  ChildContext context(budget_, stop);
  std::optional<Timestamp> last;
  int quiet_surveys = 0;
  do {
    const std::optional<Sources> sources = survey_(context);
    if (!sources) continue;
    const bool first = !last;
    quiet_surveys = std::exchange(last, sources->timestamp) == sources->timestamp
                        ? std::min(quiet_surveys, kSurveysUntilFolded) + 1
                        : 0;
    if (!first && quiet_surveys != 2 && quiet_surveys != kSurveysUntilFolded) continue;
    // Whatever fails here fails again for the query that needs it, which reports it.
    if (sources->names != nullptr) {
      WarmNames(context, *sources->names, sources->id_limit).IgnoreError();
    }
    if (sources->store != nullptr) {
      WarmBlocks(context, *sources->store, sources->timestamp).IgnoreError();
    }
    if (first) spdlog::info("the caches are warm, with {} MiB", budget_.cached() >> 20);
  } while (Pause(stop, kSurveyInterval));
}

Status CacheWarmer::CheckRoom(const RequestContext& context) const {
  if (budget_.cached() + budget_.reserved() < budget_.limit() / 2) return context.Check();
  return ResourceExhausted("the rest of the budget is left to queries");
}

Status CacheWarmer::WarmNames(RequestContext& context, Names& names, NodeId id_limit) {
  constexpr size_t kNamesAtOnce = 16 << 10;
  // Looking up this share of the names reads nearly all of their index.
  constexpr uint32_t kLookUpOneIn = 64;
  if (id_limit * kGuessedNameBytes > budget_.limit() / 4) return OkStatus();
  while (next_name_ < id_limit) {
    HG_RETURN_IF_ERROR(CheckRoom(context));
    Buffer<NodeId> ids(std::min<size_t>(kNamesAtOnce, id_limit - next_name_));
    std::iota(ids.begin(), ids.end(), next_name_);
    HG_ASSIGN_OR_RETURN(const Column named,
                        names.ToNames(context, Column(Kind::kNode, std::move(ids))));
    Selection sample;
    for (uint32_t row = 0; row < named.size(); row += kLookUpOneIn) sample.push_back(row);
    HG_RETURN_IF_ERROR(names.ToIds(context, named.Gather(sample), id_limit).status());
    next_name_ += named.size();
  }
  return OkStatus();
}

Status CacheWarmer::WarmBlocks(const RequestContext& context, Store& store, Timestamp at) const {
  HG_ASSIGN_OR_RETURN(const std::vector<NodeId> predicates,
                      store.View(context.space(), at)->Predicates());
  for (size_t number = 0; number < kStoredFamilyCount; ++number) {
    const auto family = static_cast<Family>(number);
    for (const NodeId predicate : predicates) {
      HG_RETURN_IF_ERROR(CheckRoom(context));
      HG_ASSIGN_OR_RETURN(const auto statistics, store.Statistics(context.space(), predicate));
      if ((*statistics)[family].entries == 0) continue;
      const std::unique_ptr<StoreView> view = store.View(context.space(), at);
      HG_ASSIGN_OR_RETURN(const std::unique_ptr<ListReader> reader,
                          IsTokenFamily(family) ? view->ReadIndex(predicate, TokenizerOf(family))
                                                : view->Read(predicate, family));
      for (size_t block = 0; reader && block < reader->block_count(); ++block) {
        HG_RETURN_IF_ERROR(CheckRoom(context));
        HG_RETURN_IF_ERROR(reader->BlockAt(block).status());
      }
    }
  }
  return OkStatus();
}

CacheWarmer::Sources SourcesOf(const Replica& replica, Names& names) {
  const Progress progress = replica.progress();
  return {progress.timestamp, progress.id_limit(kDefaultNamespace), &names, &replica.store()};
}

}  // namespace hopgraph
